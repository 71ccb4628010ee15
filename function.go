// Package driftsentinel is the Cloud Function. It receives changes from a Cloud Asset feed, and reports
// when a label has drifted from the code that owns it.
package driftsentinel

import (
	"os"
	"runtime/debug"

	"github.com/GoogleCloudPlatform/functions-framework-go/functions"

	"github.com/driftsentinel/drift-sentinel/internal/app"
)

// EntryPoint is the name under which the function is registered.
const EntryPoint = "DriftSentinel"

func init() {
	// The heap is a few megabytes, so by default it would be collected every hundred events or so.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	functions.HTTP(EntryPoint, app.Function(os.Getenv, app.NewLog(os.Stderr)))
}
