package census

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/support/sorter"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
)

const (
	// batchSize is how many different values are counted in memory at a time.
	batchSize = 20_000
	// mostCompared is how many of a key's commonest values are searched for spellings, and mostListed how many are kept.
	mostCompared = 2000
	mostListed   = 100
)

// anySensitive stands for every sensitive value, so that not even their number is told.
var anySensitive = label.Value("").Redacted()

type keyedValue struct {
	Key   int // its number
	Value label.Value
}

// tally is one batch's count of a value.
type tally struct {
	Of        keyedValue
	Resources int
}

// valueCounter counts exactly in bounded memory, although a key may have another value on every resource.
type valueCounter struct {
	batch  map[keyedValue]int
	sorted *sorter.Sorter[tally]
}

func (c valueCounter) add(key int, value label.Value) error {
	if value.IsRedacted() {
		value = anySensitive
	}
	c.batch[keyedValue{key, value}]++
	if len(c.batch) < batchSize {
		return nil
	}
	return c.flush()
}

func (c valueCounter) flush() error {
	for v, resources := range c.batch {
		if err := c.sorted.Add(strconv.Itoa(v.Key)+" "+string(v.Value), tally{v, resources}); err != nil {
			return err
		}
	}
	clear(c.batch)
	return nil
}

// describeValues gives each key its values, from tallies that are in order of key and value.
func describeValues(keys []*Key, tallies stream.Each[tally]) error {
	last := keyedValue{Key: -1}
	var values []Value
	endKey := func() {
		if len(values) > 0 {
			keys[last.Key].setValues(commonest(values))
		}
		values = values[:0]
	}
	err := tallies(func(t tally) error {
		if t.Of == last {
			values[len(values)-1].Resources += t.Resources
			return nil
		}
		if t.Of.Key != last.Key {
			endKey()
		} else if len(values) == 2*mostCompared {
			values = commonest(values)
		}
		last = t.Of
		keys[last.Key].DistinctValues++
		values = append(values, shown(last.Value, t.Resources))
		return nil
	})
	endKey()
	return err
}

func shown(v label.Value, resources int) Value {
	return Value{Value: v.String(), Resources: resources, Sensitive: v.IsRedacted(), Shortened: !v.Whole() && !v.IsRedacted()}
}

// commonest sorts values, and drops the rarest if there are too many to compare.
func commonest(values []Value) []Value {
	slices.SortStableFunc(values, func(a, b Value) int {
		return cmp.Or(cmp.Compare(b.Resources, a.Resources), cmp.Compare(a.Value, b.Value))
	})
	return values[:min(len(values), mostCompared)]
}

func (k *Key) setValues(values []Value) {
	k.Values = slices.Clone(values[:min(len(values), mostListed)])
	k.SimilarValues = [][]Value{}
	if k.isPeoples() {
		k.SimilarValues = similarValues(values)
	}
}

// isPeoples reports whether anyone could have misspelt the key or its values.
func (k *Key) isPeoples() bool { return k.setByPeople != byAPI{} }
