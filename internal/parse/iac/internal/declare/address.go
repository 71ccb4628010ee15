package declare

import (
	"strconv"
	"strings"
)

var escapeTemplates = strings.NewReplacer("${", "$${", "%{", "%%{")

// QuotedKey formats a for_each key as a Terraform address has it.
func QuotedKey(key string) string { return "[" + escapeTemplates.Replace(strconv.Quote(key)) + "]" }

// BlockOf removes the instance keys from a Terraform address. A key may hold dots, quotes and brackets.
func BlockOf(address string) string {
	before, rest, keyed := strings.Cut(address, "[")
	if !keyed {
		return address
	}
	if quoted, err := strconv.QuotedPrefix(rest); err == nil {
		rest = rest[len(quoted):]
	}
	_, rest, _ = strings.Cut(rest, "]")
	return before + BlockOf(rest)
}
