"""Runs the real CLI and provider in a scratch directory against its own fake."""
import json, os, subprocess
from pathlib import Path
from fake import JSON, Fake

TOOLS = Path(os.environ["DRIFT_TOOLS"])  # filled by scripts/record-oracle.sh
VERSIONS = {"7": ("7.33.0", "plugins"), "4": ("4.84.0", "google-4/plugins")}  # by major: version, folder in TOOLS
ENDPOINTS = {"storage": "storage/v1", "pubsub": "pubsub/v1", "big_query": "bigquery/v2",
             "secret_manager": "secretmanager/v1", "kms": "kms/v1", "monitoring": "monitoring",
             "cloud_run_v2": "run/v2", "compute": "compute/v1"}


def header(major: str, extra: str = "") -> str:
    endpoints = "".join(f'  {k}_custom_endpoint = "${{var.api}}/{v}/"\n' for k, v in ENDPOINTS.items())
    if major != "4":  # any other universe makes the provider skip its userinfo call; 4.x relies on the proxy
        extra = '  universe_domain = "example.invalid"\n' + extra
    return f'''terraform {{
  required_providers {{
    google = {{ source = "registry.terraform.io/hashicorp/google", version = "{VERSIONS[major][0]}" }}
  }}
}}

variable "api" {{ type = string }}

provider "google" {{
  project = "demo"
  access_token = "dummy"
{endpoints}{extra}}}
'''


class Workdir:
    def __init__(self, scratch: Path, name: str, major: str) -> None:
        self.dir, self.major, self.fake = scratch / name, major, Fake()
        self.cli = str(TOOLS / "bin" / "terraform")
        self.dir.mkdir(parents=True)
        self.write("cli.tfrc", "disable_checkpoint = true\n")
        self.env = {"PATH": os.defpath, "HOME": str(self.dir), "TMPDIR": str(scratch),
                    "TF_CLI_CONFIG_FILE": str(self.dir / "cli.tfrc"), "CHECKPOINT_DISABLE": "1",
                    "TF_IN_AUTOMATION": "1", "TF_INPUT": "0", "TF_CLI_ARGS": "-no-color",
                    "HTTPS_PROXY": self.fake.url, "HTTP_PROXY": self.fake.url, "TF_VAR_api": self.fake.url}

    def write(self, name: str, text: str) -> None:
        (self.dir / name).parent.mkdir(exist_ok=True)
        (self.dir / name).write_text(text)

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        p = subprocess.run([self.cli, *args], cwd=self.dir, env=self.env, capture_output=True, text=True)
        if p.returncode:
            raise RuntimeError(f"{self.dir.name}: {' '.join(args)}\n{p.stderr}")
        return p

    def init(self) -> subprocess.CompletedProcess[str]:
        return self.run("init", f"-plugin-dir={TOOLS / VERSIONS[self.major][1]}")

    def state(self) -> JSON | None:
        path = self.dir / "terraform.tfstate"
        return json.loads(path.read_text() or "null") if path.exists() else None
