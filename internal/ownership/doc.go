// Package ownership models who owns each key of a cloud resource's label maps, and what its value
// should be. It is pure: no I/O and no clock.
//
// A Ledger keeps one resource's Evidence in the order in which it happened: what the cloud showed, and what
// states and plans said. A Snapshot is what that adds up to. Evidence that arrives late is inserted where it
// belongs and the log is folded again, so the order of arrival makes no difference.
package ownership
