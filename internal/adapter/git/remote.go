package git

import (
	"net/url"
	"regexp"
	"strings"
)

// scpLike matches a remote such as "git@github.com:acme/infra.git".
var scpLike = regexp.MustCompile(`^(?:[^/]*@)?([^/:@]+):([^/].*|/[^/].*)$`)

// locate returns a remote's host and path, and the URL under which GitHub or GitLab shows a commit's files.
// Neither has the remote's user, password or query.
func locate(remote, commit string) (hostAndPath, files string) {
	parsed, err := url.Parse(scpLike.ReplaceAllString(remote, "ssh://$1/$2"))
	// A password that has a slash in it ends up in the path.
	if err != nil || parsed.Hostname() == "" || strings.Contains(parsed.Path, "@") {
		return "", ""
	}
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(parsed.Hostname()), "ssh."), "altssh.")
	repository := strings.TrimSuffix(strings.Trim(parsed.Path, "/"), ".git")
	page := url.URL{Scheme: "https", Host: host}
	if parsed.Scheme == "https" {
		page.Host = parsed.Host
	}
	switch forge, _, _ := strings.Cut(host, "."); {
	case forge == "github", strings.HasSuffix(host, ".ghe.com"):
		files = page.JoinPath(repository, "blob", commit).String()
	case forge == "gitlab":
		files = page.JoinPath(repository, "-", "blob", commit).String()
	}
	return host + "/" + repository, files
}
