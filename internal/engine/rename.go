package engine

// RenameInFindings replaces the name under which a stack is shown, in the findings that are kept
// as they were when they opened or were accepted.
func (r *Record) RenameInFindings(from, to string) {
	rename := func(stack *string) {
		if *stack == from {
			*stack = to
		}
	}
	renameIn := func(f *Finding) {
		rename(&f.Stack)
		for i := range f.Others {
			rename(&f.Others[i].Stack)
		}
		for i := range f.Rivals {
			rename(&f.Rivals[i].Stack)
		}
	}
	for i := range r.Findings {
		renameIn(&r.Findings[i])
	}
	for i := range r.Accepted {
		renameIn(&r.Accepted[i].Finding)
	}
}
