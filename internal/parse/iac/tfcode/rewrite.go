package tfcode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// source is a file's text. Its methods return an edited copy, in which all else stays byte for byte.
type source []byte

func (text source) splice(from, to int, with string) []byte {
	return slices.Concat(text[:from], []byte(with), text[to:])
}

func (text source) lineEnd() string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// lineAround returns where the line that has an offset begins, and where the next does.
func (text source) lineAround(offset int) (start, next int) {
	start, next = bytes.LastIndexByte(text[:offset], '\n')+1, len(text)
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		next = offset + i + 1
	}
	return start, next
}

func (text source) indentAt(offset int) string {
	start, next := text.lineAround(offset)
	line := string(text[start:next])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (text source) beginsLine(offset int) bool {
	start, _ := text.lineAround(offset)
	return len(bytes.TrimSpace(text[start:offset])) == 0
}

// quoted writes any text as a string in which nothing is evaluated.
func quoted(value string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(value)).Bytes())
}

// plainKey matches the keys that need no quotes.
var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

func item(key, value string) string {
	if !plainKey.MatchString(key) || key == "for" {
		key = quoted(key)
	}
	return key + " = " + quoted(value)
}

func (text source) replaceValue(at hcl.Range, value string, hasTemplates bool) []byte {
	if !isJSON(at.Filename) {
		return text.splice(at.Start.Byte, at.End.Byte, quoted(value))
	}
	if hasTemplates {
		value = strings.NewReplacer("${", "$${", "%{", "%%{").Replace(value)
	}
	encoded, _ := json.Marshal(value) // a string always can be
	mark := len(text) - len(bytes.TrimPrefix(text, byteOrderMark))
	return text.splice(mark+at.Start.Byte, mark+at.End.Byte, string(encoded))
}

// override wraps a map so that it has, or lacks, a key.
func (text source) override(expr hclsyntax.Expression, key string, want label.Slot) []byte {
	at := expr.Range()
	written := string(at.SliceBytes(text))
	if !want.Present {
		return text.splice(at.Start.Byte, at.End.Byte, fmt.Sprintf("{ for key, value in %s : key => value if key != %s }", written, quoted(key)))
	}
	object := "{ " + item(key, want.Value.String()) + " }"
	if call, isCall := expr.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "merge" && len(call.Args) > 0 && !call.ExpandFinal {
		end := call.Args[len(call.Args)-1].Range().End.Byte
		return text.splice(end, end, ", "+object)
	}
	return text.splice(at.Start.Byte, at.End.Byte, "merge("+written+", "+object+")")
}

func (text source) addItem(object *hclsyntax.ObjectConsExpr, key, value string) []byte {
	closing := object.SrcRange.End.Byte - 1
	switch {
	case text.beginsLine(closing):
		indent := text.indentAt(closing) + "  "
		if len(object.Items) > 0 && text.beginsLine(object.Items[0].KeyExpr.Range().Start.Byte) {
			indent = text.indentAt(object.Items[0].KeyExpr.Range().Start.Byte)
		}
		start, _ := text.lineAround(closing)
		return text.splice(start, start, indent+item(key, value)+text.lineEnd())
	case len(object.Items) == 0:
		return text.splice(closing, closing, " "+item(key, value)+" ")
	}
	end := object.Items[len(object.Items)-1].ValueExpr.Range().End.Byte
	return text.splice(end, end, ", "+item(key, value))
}

// afterItem matches what separates an item from the next on its line.
var afterItem = regexp.MustCompile(`^[ \t]*(,[ \t]*)?`)

// removeItem takes an item out. A comment on its line stays.
func (text source) removeItem(object *hclsyntax.ObjectConsExpr, i int) []byte {
	from, to := object.Items[i].KeyExpr.Range().Start.Byte, object.Items[i].ValueExpr.Range().End.Byte
	isLastOnOneLine := i > 0 && i == len(object.Items)-1 && !text.beginsLine(from)
	if isLastOnOneLine {
		return text.splice(object.Items[i-1].ValueExpr.Range().End.Byte, to, "")
	}
	to += len(afterItem.Find(text[to:]))
	if _, next := text.lineAround(to); text.beginsLine(from) && len(bytes.TrimSpace(text[to:next])) == 0 {
		start, _ := text.lineAround(from)
		return text.splice(start, next, "")
	}
	return text.splice(from, to, "")
}

// addArgument adds a map of one key as a block's last argument. It returns nil for a block on one line.
func (text source) addArgument(body *hclsyntax.Body, name, key, value string) []byte {
	closing := body.SrcRange.End.Byte - 1
	if !text.beginsLine(closing) {
		return nil
	}
	at, _ := text.lineAround(closing)
	indent, lastEnd := text.indentAt(closing)+"  ", 0
	for _, attribute := range body.Attributes {
		if end := attribute.SrcRange.End.Byte; end > lastEnd {
			_, at = text.lineAround(end)
			indent, lastEnd = text.indentAt(attribute.SrcRange.Start.Byte), end
		}
	}
	return text.splice(at, at, indent+name+" = { "+item(key, value)+" }"+text.lineEnd())
}

// keepFormatted aligns an edited file as "terraform fmt" would, if it was so before.
func keepFormatted(f *file, edited []byte) []byte {
	if isJSON(f.path) || !bytes.Equal(hclwrite.Format(f.text), f.text) {
		return edited
	}
	return hclwrite.Format(edited)
}
