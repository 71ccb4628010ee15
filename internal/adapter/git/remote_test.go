package git

import "testing"

func TestALinkHasNoCredential(t *testing.T) {
	for remote, want := range map[string]string{
		"https://github.com/acme/infra.git":                            "https://github.com/acme/infra/blob/c0ffee",
		"https://x-access-token:secret@github.com/acme/infra?t=secret": "https://github.com/acme/infra/blob/c0ffee",
		"git@github.com:acme/infra.git":                                "https://github.com/acme/infra/blob/c0ffee",
		"ssh://git@ssh.github.com:443/acme/infra.git":                  "https://github.com/acme/infra/blob/c0ffee",
		"https://ci:secret@gitlab.example.com:8443/a/b/infra.git/":     "https://gitlab.example.com:8443/a/b/infra/-/blob/c0ffee",
		"user:secret@gitlab.com:acme/infra.git":                        "https://gitlab.com/acme/infra/-/blob/c0ffee",
		"https://secret@example.com/acme/infra.git":                    "",
		"https://ci:sec/ret@github.com/acme/infra":                     "",
		"https://github.com:1/secret@github.com/acme/infra":            "",
		"/srv/git/infra": "",
	} {
		if _, got := locate(remote, "c0ffee"); got != want {
			t.Errorf("%s gives %q, want %q", remote, got, want)
		}
	}
}
