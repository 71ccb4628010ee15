package apply

import "os/exec"

// detach has nothing to do: every process of a console gets its Ctrl-C.
func detach(*exec.Cmd) (hearsInterrupt bool) { return true }
