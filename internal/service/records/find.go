package records

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// FindByHandle returns the identity of the resource that audit entries know by a handle, or "".
// A handle can be used again after a deletion, so a resource that exists comes first.
func (s *Service) FindByHandle(ctx context.Context, handle string) (key string, err error) {
	err = s.Visit(ctx, docs.Tag("handle", handle), func(r *Stored) error {
		if key == "" || r.isInCloud() {
			key = r.Key
		}
		return nil
	})
	return key, err
}

// FindByFullName returns a record without a Name if there is none.
func (s *Service) FindByFullName(ctx context.Context, name string) (*Stored, error) {
	key, err := s.Identity(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.load(ctx, Ref(key))
}

// FindByName finds the record that a user means: by full name, by gs:// URL, by address, or by the end of its name.
func (s *Service) FindByName(ctx context.Context, given string) (*Stored, error) {
	name := catalog.FromBucketURL(given)
	if strings.HasPrefix(name, "//") {
		if r, err := s.FindByFullName(ctx, name); err != nil || r.Name != "" {
			return r, err
		}
	}
	byKey := map[string]*Stored{}
	for _, spelling := range distinct([]string{name, catalog.ShortName(name)}) {
		err := s.Visit(ctx, docs.Tag("name", spelling), func(r *Stored) error {
			if r.isNamed(name) {
				byKey[r.Key] = r
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	found := slices.SortedFunc(maps.Values(byKey), func(a, b *Stored) int { return strings.Compare(a.Name, b.Name) })
	if claimed := slices.DeleteFunc(slices.Clone(found), func(r *Stored) bool { return len(r.Claims) == 0 }); len(claimed) > 0 {
		found = claimed
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no resource is known as %q; give its full name (//SERVICE/…), gs://BUCKET, its address in code, or its short name", given)
	case 1:
		return found[0], nil
	}
	const examples = 10
	var names []string
	for _, r := range found[:min(len(found), examples)] {
		names = append(names, r.Name)
	}
	return nil, fmt.Errorf("%q names %d resources; give the full name of one:\n  %s", name, len(found), strings.Join(names, "\n  "))
}

func (r *Stored) isNamed(name string) bool {
	endsWithIt := strings.HasSuffix(r.Name, "/"+name) || strings.HasSuffix(r.Key, "/"+name)
	isItsAddress := slices.ContainsFunc(r.Claims, func(c *ownership.Claim) bool { return c.Address == name })
	return r.Name == name || endsWithIt || isItsAddress
}

// KeyChoice selects keys of a resource. An empty part selects all.
type KeyChoice struct {
	Field label.Field
	Key   string
}

// Has reports whether the key is selected.
func (k KeyChoice) Has(ref label.Ref) bool {
	return cmp.Or(k.Field, ref.Field) == ref.Field && cmp.Or(k.Key, ref.Key) == ref.Key
}
