package declare

import "time"

// Time reads a file's timestamp. It returns zero for one that is malformed, or that no store can keep.
func Time(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	t = t.UTC()
	if err != nil || t.Year() < 1970 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}
