package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// mistakeKind is a way in which the sentinel can be wrong.
type mistakeKind int

const (
	missed mistakeKind = iota
	falseAlarm
	wrongExpected
	wrongSince
	late
	// broken is any other promise, such as the order of notices. It ends its history, and has no excuse.
	broken
	mistakeKinds
)

var mistakeNames = [mistakeKinds]string{"missed", "false alarm", "wrong expected", "wrong since", "late", "other"}

// excusedPerThousand caps the excused mistakes of each kind, for each 1,000 histories.
var excusedPerThousand = [mistakeKinds]int{
	missed:        40,
	falseAlarm:    170,
	wrongExpected: 15,
	wrongSince:    20,
	late:          30,
}

// unexplainedPerThousand caps the mistakes that no excuse explains, in histories that are not fully evidenced.
const unexplainedPerThousand = 15

// mistake is one thing that the sentinel got wrong.
type mistake struct {
	kind mistakeKind
	subject
	// value is what was missed, late or falsely announced. For a wrong expected it is what was said to
	// be expected, and for a wrong since the value with which the key began to differ.
	value string
	at    time.Time
	text  string
}

// noteMistake keeps a mistake until the history is over, when its class and its excuses are known.
func (w *world) noteMistake(m mistake, format string, args ...any) {
	m.text = fmt.Sprintf(format, args...)
	w.log("MISTAKE %s", m.text)
	w.logStore()
	w.mistakes = append(w.mistakes, m)
}

// verdict counts a finished history's mistakes, and returns those that fail it. A mistake that
// several checks find counts once, and needs an excuse each time.
func (w *world) verdict() error {
	class := w.class()
	w.log("the history is of the class %q", classNames[class])
	w.counts.Histories[class]++
	if w.err != nil {
		w.counts.Mistakes[class][broken]++
	}
	var excuses []excuse
	if class == partlyEvidenced && len(w.mistakes) > 0 {
		excuses = w.excuses()
	}
	type identity struct {
		kind mistakeKind
		subject
		value string
	}
	limitOf, unexcused := map[identity]limit{}, []error{w.err}
	for _, m := range w.mistakes {
		id := identity{m.kind, m.subject, m.value}
		if limitOf[id] == noExcuse {
			continue
		}
		if i := slices.IndexFunc(excuses, m.isCoveredBy); i >= 0 {
			w.log("excused by %s: %s", limitNames[excuses[i].limit], m.text)
			limitOf[id] = excuses[i].limit
			continue
		}
		limitOf[id] = noExcuse
		w.log("no excuse: %s", m.text)
		if class == fullyEvidenced || *strict {
			unexcused = append(unexcused, fmt.Errorf("%s, %s: %s", classNames[class], m.at.Format("02 15:04:05"), m.text))
		}
	}
	for id, l := range limitOf {
		w.counts.Mistakes[class][id.kind]++
		if l != noExcuse {
			w.counts.Excused[l][id.kind]++
		} else if class == partlyEvidenced {
			w.counts.Unexplained[id.kind]++
		}
	}
	return errors.Join(unexcused...)
}
