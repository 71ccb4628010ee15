//go:build unix

package e2e

import "strings"

// layout is a way in which code sets a label. A person edits "env" on the bucket "a", unless edits says otherwise.
// "#<" marks the line that sets the value.
type layout struct {
	files map[string]string
	// edits has each bucket's changed labels. "-" removes one.
	edits   map[string]map[string]string
	varFile string
	// applyFlag is given to Terraform, and not to the sentinel.
	applyFlag string
	// want is part of the code afterwards, and refusal part of the reason for which it stays as it is.
	want, refusal string
}

func bucketWith(name, labels string) string {
	return "resource \"google_storage_bucket\" \"" + name + "\" {\n  name     = \"" + name + "\"\n  location = \"US\"\n  labels = " + labels + "\n}\n"
}

func callWith(name, arguments string) string {
	return "module \"" + name + "\" {\n  source = \"./modules/bucket\"\n  name   = \"" + name + "\"\n" + arguments + "}\n"
}

func mainFile(parts ...string) map[string]string {
	return map[string]string{"main.tf": strings.Join(parts, "")}
}

func onA(key, value string) map[string]map[string]string {
	return map[string]map[string]string{"a": {key: value}}
}

const (
	ownMap         = "{\n    team = \"core\" # who is paged\n    env  = \"prod\" #<\n  }"
	sharedMap      = "locals {\n  labels = " + ownMap + "\n}\n"
	envVariable    = "variable \"env\" {\n  type    = string\n  default = \"none\"\n}\n"
	eachBucket     = "resource \"google_storage_bucket\" \"t\" {\n  for_each = local.buckets\n  name     = each.key\n  location = \"US\"\n  labels   = "
	labelledModule = `terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
  }
}
variable "name" {}
variable "labels" {
  type    = map(string)
  default = {}
}
resource "google_storage_bucket" "this" {
  name     = var.name
  location = "US"
  labels   = merge({ made-by = "module" }, var.labels)
}
`
)

var layouts = map[string]layout{
	"literal":               {files: mainFile(bucketWith("a", ownMap), bucketWith("b", `{ env = "prod" }`)), want: `env  = "dev"`},
	"beside an empty value": {files: mainFile(bucketWith("a", "{\n    note = \"\"\n    env  = \"prod\" #<\n  }")), want: `env  = "dev"`},
	"removed key":           {files: mainFile(bucketWith("a", ownMap)), edits: onA("env", "-"), want: "# who is paged\n  }"},
	"quoted number":         {files: mainFile(bucketWith("a", "{\n    \"cost-center\" : 1042, #<\n  }")), edits: onA("cost-center", "0007"), want: `"cost-center" : "0007",`},
	"windows line ends and a mark": {
		files: mainFile("\uFEFF", strings.ReplaceAll(bucketWith("a", ownMap), "\n", "\r\n")), edits: onA("env", "-"), want: "# who is paged\r\n  }\r\n",
	},
	"a value that looks like code": {files: mainFile(bucketWith("a", ownMap)), edits: onA("env", "${file(\"x\")}%{\n\\"), want: `"$${file(\"x\")}%%{\n\\"`},
	"local in another file":        {files: map[string]string{"main.tf": bucketWith("a", "local.labels"), "locals.tf": sharedMap}, want: `env  = "dev"`},
	"merge": {
		files: mainFile("locals {\n  base = { env = \"base\" }\n}\n", bucketWith("a", "merge(local.base, null, "+ownMap+")"), bucketWith("b", "local.base")), want: `env  = "dev"`,
	},
	"variable's default": {files: mainFile(bucketWith("a", "{ env = var.env }"), "variable \"env\" {\n  default = \"prod\" #<\n}\n"), want: `default = "dev"`},
	"automatic variables": {
		files: map[string]string{"main.tf": envVariable + bucketWith("a", "{ env = var.env }"), "terraform.tfvars": "env = \"weak\"\n", "prod.auto.tfvars": "env = \"prod\" #<\n"},
		want:  "env = \"dev\"\n",
	},
	"file of variables": {
		files:   map[string]string{"main.tf": envVariable + bucketWith("a", "{ env = var.env }"), "envs/prod.tfvars": "env = \"prod\" #<\n", "envs/test.tfvars": "env = \"test\"\n"},
		varFile: "envs/prod.tfvars", want: "env = \"dev\"\n",
	},
	"variables in JSON": {
		files: map[string]string{"main.tf": envVariable + bucketWith("a", "{ env = var.env }"), "terraform.tfvars.json": `{"env": "prod"} #<`},
		edits: onA("env", "${x}"), want: `{"env": "${x}"}`,
	},
	"a literal that another environment shares": {
		files:   map[string]string{"main.tf": envVariable + bucketWith("a", ownMap), "envs/prod.tfvars": "", "envs/test.tfvars": ""},
		varFile: "envs/prod.tfvars", refusal: "with envs/test.tfvars",
	},
	"a variable that validates its value": {
		files: mainFile("variable \"env\" {\n  default = \"prod\" #<\n  validation {\n    condition     = var.env != \"dev\"\n    error_message = \"No.\"\n  }\n}\n", bucketWith("a", "{ env = var.env }")),
		want:  `{ env = "dev" }`,
	},
	"module's input": {
		files: map[string]string{"main.tf": callWith("a", "  labels = "+ownMap+"\n") + callWith("b", "  labels = { env = \"prod\" }\n"), "modules/bucket/main.tf": labelledModule},
		want:  `env  = "dev"`,
	},
	"a shared input of two calls": {
		files: map[string]string{"main.tf": sharedMap + callWith("a", "  labels = local.labels\n") + callWith("b", "  labels = local.labels\n"), "modules/bucket/main.tf": labelledModule},
		want:  `labels = merge(local.labels, { env = "dev" })`,
	},
	"a module's own literal": {
		files: map[string]string{"main.tf": callWith("a", "") + callWith("b", ""), "modules/bucket/main.tf": labelledModule},
		edits: onA("made-by", "hand"), want: "name   = \"a\"\n  labels = { made-by = \"hand\" }\n}",
	},
	"own entry of for_each": {
		files: mainFile("locals {\n  buckets = {\n    a = { env = \"prod\" } #<\n    b = { env = \"prod\" }\n  }\n}\n", eachBucket+"{ env = each.value.env }\n}\n"),
		want:  `a = { env = "dev" }`,
	},
	"shared by for_each": {files: mainFile("locals {\n  buckets = toset([\"a\", \"b\"])\n}\n", eachBucket+ownMap+"\n}\n"), refusal: `would also change env of google_storage_bucket.t["b"]`},
	"for expression": {
		files: mainFile("locals {\n  raw = {\n    ENV = \"prod\" #<\n  }\n}\n", bucketWith("a", "{ for k, v in local.raw : lower(k) => v }")), want: `ENV = "dev"`,
	},
	"conditional": {
		files: mainFile("variable \"live\" { default = true }\n", bucketWith("a", "{\n    env = var.live ? \"prod\" : \"test\" #<\n  }")), want: `var.live ? "dev" : "test"`,
	},
	"beside an unknown": {
		files: mainFile("resource \"terraform_data\" \"id\" {}\n", bucketWith("a", "{\n    run = terraform_data.id.id\n    env = \"prod\" #<\n  }")), want: "id.id\n    env = \"dev\"",
	},
	"shared, one edited": {files: mainFile(sharedMap, bucketWith("a", "local.labels"), bucketWith("b", "local.labels")), want: `merge(local.labels, { env = "dev" })`},
	"shared, one removed": {
		files: mainFile(sharedMap, bucketWith("a", "local.labels"), bucketWith("b", "local.labels")), edits: onA("env", "-"), want: `if key != "env"`,
	},
	"shared, all edited": {
		files: mainFile(sharedMap, bucketWith("a", "local.labels"), bucketWith("b", "local.labels")),
		edits: map[string]map[string]string{"a": {"env": "dev"}, "b": {"env": "dev"}}, want: `env  = "dev"`,
	},
	"provider's default": {
		files: map[string]string{
			"main.tf":     bucketWith("a", `{ team = "core" }`) + bucketWith("b", "{}"),
			"override.tf": "provider \"google\" {\n  default_labels = {\n    env = \"prod\" #<\n  }\n}\n",
		},
		want: `{ team = "core", env = "dev" }`,
	},
	"a value that also names a resource": {
		files: mainFile("locals {\n  env = \"prod\" #<\n}\n", bucketWith("a", "{ env = local.env }"), strings.Replace(bucketWith("b", "{}"), `= "b"`, `= "b-${local.env}"`, 1)),
		want:  `{ env = "dev" }`,
	},
	"a value in a name that is not known": {
		files: mainFile("resource \"terraform_data\" \"id\" {}\nlocals {\n  env  = \"prod\" #<\n  name = \"${local.env}-${terraform_data.id.id}\"\n}\n",
			bucketWith("a", "{ env = local.env }"), strings.Replace(bucketWith("b", "{}"), `= "b"`, `= local.name`, 1)),
		want: `{ env = "dev" }`,
	},
	"a label that names another resource": {
		files:   mainFile(bucketWith("a", ownMap), strings.Replace(bucketWith("b", "{}"), `= "b"`, `= "b-${google_storage_bucket.a.labels.env}"`, 1)),
		refusal: "would also change google_storage_bucket.b",
	},
	"a resource whose name another uses": {
		files: mainFile(bucketWith("a", ownMap), strings.Replace(bucketWith("b", "{}"), `= "b"`, `= "b-${google_storage_bucket.a.name}"`, 1)), want: `env  = "dev"`,
	},
	"a file of variables that is not named": {
		files:     map[string]string{"main.tf": "variable \"env\" { default = \"prod\" }\n" + bucketWith("a", "{ env = var.env }"), "prod.tfvars": "env = \"prod\"\n"},
		applyFlag: "-var-file=prod.tfvars", refusal: "may be applied with prod.tfvars",
	},
	"a variable that a flag gives": {files: mainFile(envVariable, bucketWith("a", "{ env = var.env }")), applyFlag: "-var=env=prod", refusal: "a variable may be set elsewhere"},
	"a YAML file": {
		files: map[string]string{"main.tf": bucketWith("a", `yamldecode(file("${path.module}/labels.yaml")) #<`), "labels.yaml": "team: core\nenv: prod\n"},
		want:  `labels.yaml")), { env = "dev" })`,
	},
	"a generated file": {files: mainFile("# Generated by a script. Do not edit.\n", bucketWith("a", ownMap)), refusal: "no edit of the checkout's own code"},
}
