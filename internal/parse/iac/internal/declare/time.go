package declare

import "time"

// Time reads a file's timestamp. It returns zero for one that is malformed, or that no store can keep.
func Time(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	t = t.UTC()
	isStorable := 1970 <= t.Year() && t.Year() <= 9999
	if err != nil || !isStorable {
		return time.Time{}
	}
	return t
}
