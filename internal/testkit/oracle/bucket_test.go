package oracle

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/clitest"
)

// feedOrder is when the feed arrives, in a history that a watched state bucket tells.
type feedOrder int

const (
	prompt   feedOrder = iota // each message when it happens
	late                      // all of it after the last state
	shuffled                  // the same, in random order and with repeats
)

const (
	stateObject = "demo/default.tfstate"
	lockObject  = "demo/default.tflock"
	// byHand begins a story's line about an edit that Terraform did not make.
	byHand = "out of band "
	// stepGap is the time from one step to the next.
	stepGap = 2 * time.Minute
)

// recordedStart is when the recorder's clock begins. It gains an hour with each step.
var recordedStart = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

// step is a run of Terraform or, without a state, an edit by hand.
type step struct {
	state    []byte
	messages []clitest.FeedMessage
}

// play tells a history that ended a few minutes ago. A run takes the lock, changes the cloud after
// 10 s, writes its state after 20 s and unlocks after 30 s. No edit by hand falls within a lock.
func (order feedOrder) play(t *testing.T, r *clitest.Runner, c recording) {
	r.Env["DRIFT_GRACE"] = "0s"
	bucket, history, edits := r.NewBucket(), steps(t, c), editsByHand(t, c)
	start := time.Now().UTC().Truncate(time.Microsecond).Add(-stepGap * time.Duration(len(history)+1))
	deliver := func(messages ...json.RawMessage) {
		expectNoFalseAlarm(t, r.Replay(messages, "--no-settle"), edits)
	}

	feed := clitest.Feed{}
	var trailing []json.RawMessage
	for i, s := range history {
		began := start.Add(stepGap * time.Duration(i))
		if s.state != nil {
			deliver(bucket.Write(lockObject, lock(t, i, began), began))
		}
		for _, m := range s.messages {
			trailing = append(trailing, clitest.JSON(t, feed.Date(m, began.Add(10*time.Second))))
		}
		if order == prompt {
			deliver(trailing...)
			trailing = nil
		}
		if s.state != nil {
			deliver(bucket.Write(stateObject, s.state, began.Add(20*time.Second)), bucket.Delete(lockObject, began.Add(30*time.Second)))
		}
	}
	if order == shuffled {
		trailing = shuffleWithRepeats(trailing, c.name)
	}
	deliver(trailing...)
	r.Run("tick")
}

// steps joins each state with the feed messages that its run caused.
func steps(t *testing.T, c recording) (history []step) {
	notes := slices.DeleteFunc(slices.Clone(c.Story), func(line string) bool { return strings.HasPrefix(line, "config ") })
	for i, name := range c.Timeline {
		if isState(name) {
			history = append(history, step{state: c.files[name]})
			continue
		}
		messages := c.messages(t, name)
		note := notes[messages[0].Asset.UpdateTime.Sub(recordedStart)/time.Hour-1]
		followsState := i > 0 && isState(c.Timeline[i-1])
		byTerraform := !strings.HasPrefix(note, byHand) && !strings.HasPrefix(note, "plan")
		if followsState && byTerraform {
			history[len(history)-1].messages = messages
		} else {
			history = append(history, step{messages: messages})
		}
	}
	return history
}

func lock(t *testing.T, id int, created time.Time) []byte {
	return clitest.JSON(t, map[string]string{
		"ID": fmt.Sprint(id), "Operation": "OperationTypeApply", "Who": "ci@runner",
		"Created": created.Format(time.RFC3339Nano), "Path": "gs://" + clitest.BucketName + "/" + lockObject,
	})
}

// shuffleWithRepeats sends a quarter of the messages twice. One seed always gives one order.
func shuffleWithRepeats(messages []json.RawMessage, seed string) []json.RawMessage {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	for _, i := range random.Perm(len(messages))[:len(messages)/4] {
		messages = append(messages, messages[i])
	}
	random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
	return messages
}

// editsByHand returns each edit in the story, as describeEdit writes it.
func editsByHand(t *testing.T, c recording) (edits []string) {
	for _, line := range c.Story {
		text, isEdit := strings.CutPrefix(line, byHand)
		if !isEdit {
			continue
		}
		var labels map[string]*string
		must(t, json.Unmarshal([]byte(text), &labels))
		for key, value := range labels {
			edits = append(edits, describeEdit(key, value), describeEdit(key, new("(sensitive)")))
		}
	}
	return edits
}

func describeEdit(key string, value *string) string {
	if value == nil {
		return "the removal of " + key
	}
	return fmt.Sprintf("%s=%q", key, *value)
}

func expectNoFalseAlarm(t *testing.T, notices []clitest.Notice, edits []string) {
	t.Helper()
	for _, notice := range notices {
		for _, f := range notice.Findings {
			edit := describeEdit(f.Key, f.Actual)
			isAboutAKey := f.IsAlarm() && f.Kind != "deleted"
			if isAboutAKey && !slices.Contains(edits, edit) {
				t.Errorf("an alarm for %s on %s, which only Terraform did", edit, notice.Resource)
			}
		}
	}
}
