package label

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Owner says whose key it is.
type Owner string

// The owners.
const (
	User     Owner = "user"     // the resource's own map in code
	Platform Owner = "platform" // provider defaults
	Client   Owner = "client"   // attribution and deploy-tool keys
	Service  Owner = "service"  // Google or Kubernetes
	Foreign  Owner = "foreign"  // nobody we know of
)

// Ref names one key of one map. The zero Ref stands for the resource as a whole.
type Ref struct {
	Field Field  `json:"field,omitzero"`
	Key   string `json:"key,omitzero"`
}

// Value is a label value as it is kept: the text itself, a prefix and a hash when the text is
// long, or only a hash when it is sensitive. Equal texts give equal Values. Build one with ValueOf.
type Value string

const (
	maxValueBytes = 1024
	prefixBytes   = 200
	// hashMark separates what may be shown from the hash. Text that holds it is hashed too, so
	// that no text can pose as a hashed value.
	hashMark     = "\x1e"
	redactedMark = hashMark + "sealed:"
)

// Unknown stands for a value that is known only after apply. Like a sensitive one, it is not Whole.
const Unknown = Value(redactedMark + "unknown")

// SensitiveText is shown in place of a sensitive value.
const SensitiveText = "(sensitive)"

// ValueOf returns the form in which text is kept.
func ValueOf(text string) Value {
	if len(text) <= maxValueBytes && !strings.Contains(text, hashMark) {
		return Value(text)
	}
	prefix, _, _ := strings.Cut(text[:min(len(text), prefixBytes)], hashMark)
	return Value(strings.ToValidUTF8(prefix, "") + hashMark + digest(text))
}

// Redacted returns the value with nothing left but a hash. Redacting twice changes nothing.
func (v Value) Redacted() Value {
	if v.IsRedacted() {
		return v
	}
	return Value(redactedMark + digest(string(v)))
}

// IsRedacted reports whether the value is sensitive.
func (v Value) IsRedacted() bool { return strings.HasPrefix(string(v), redactedMark) }

// Whole reports whether String gives the complete original text.
func (v Value) Whole() bool { return !strings.Contains(string(v), hashMark) }

// String returns what may be shown of the value.
func (v Value) String() string {
	if v.IsRedacted() {
		return SensitiveText
	}
	if prefix, hash, cut := strings.Cut(string(v), hashMark); cut {
		return prefix + "… (sha256:" + hash + ")"
	}
	return string(v)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Slot is what a map holds under a key. The zero Slot is an absent key, which is not an empty value.
type Slot struct {
	Present bool  `json:"present,omitzero"`
	Value   Value `json:"value,omitzero"`
}

// Holding returns the slot of a key that is present.
func Holding(v Value) Slot { return Slot{Present: true, Value: v} }

// Redacted redacts the slot's value, if it has one.
func (s Slot) Redacted() Slot {
	if s.Present {
		s.Value = s.Value.Redacted()
	}
	return s
}

// IsEmpty reports whether the key is present with the value "".
func (s Slot) IsEmpty() bool {
	empty := Holding("")
	if s.Value.IsRedacted() {
		return s == empty.Redacted()
	}
	return s == empty
}

// Text returns what may be shown of the slot, or nil for an absent key.
func (s Slot) Text() *string {
	if !s.Present {
		return nil
	}
	return new(s.Value.String())
}

// Labels is one map of keys to values.
type Labels map[string]Value

// Slot returns what the map holds under key.
func (l Labels) Slot(key string) Slot {
	v, ok := l[key]
	return Slot{Present: ok, Value: v}
}
