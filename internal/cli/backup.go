package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/backup"
)

func (c *cli) export() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Write the whole store to standard output, as JSON lines",
		Long: `Write the whole store to standard output, as JSON lines: records, history, the policy, mutes and
unsent notices. The last line counts the documents. "import" reads the file back.`,
		Example: "  drift-sentinel export --store firestore://my-project/drift-sentinel | gzip > drift.jsonl.gz",
		Args:    operands(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.with(cmd, setup{ownPolicy: true, readOnly: true}, func(ctx context.Context, a *app.App) error {
				count, err := backup.Export(ctx, a.Options.Store, c.out, a.Options.Clock.Now())
				if err == nil && count == 0 {
					c.warnf("the store is empty; check --store")
				}
				return err
			})
		},
	}
}

func (c *cli) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Fill an empty store from an export",
		Long: `Fill an empty store, of either kind, from a file that "export" wrote, or from standard input for "-".
The file is checked to its end before anything is written. If an import is interrupted, run it again.`,
		Example: "  drift-sentinel import --store sqlite:drift.db drift.jsonl.gz",
		Args:    operands(1, 1, "the file to import"),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := c.readingTwice(args[0], func(content io.ReadSeeker) error { return c.importFrom(cmd, content) })
			if err != nil {
				return fmt.Errorf("importing %s: %w", displayName(args[0]), err)
			}
			return nil
		},
	}
}

func (c *cli) importFrom(cmd *cobra.Command, content io.ReadSeeker) error {
	file, err := backup.Check(content)
	if err != nil {
		return err
	}
	return c.with(cmd, setup{ownPolicy: true}, func(ctx context.Context, a *app.App) error {
		progress := func(done int) { c.progress.show("importing", done, file.Documents) }
		if err := a.Import(ctx, file, progress); err != nil {
			return err
		}
		c.printf("Imported %s.\n", plural.Of(file.Documents, "document"))
		return nil
	})
}

// readingTwice opens a file so that it can be read again. A pipe is copied to a temporary file.
func (c *cli) readingTwice(path string, read func(io.ReadSeeker) error) error {
	source := c.Stdin
	if path != "-" {
		file, err := input.OpenAnySize(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := file.Seek(0, io.SeekStart); err == nil {
			return read(file)
		}
		source = file
	}
	copied, err := os.CreateTemp("", "drift-sentinel-import-")
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	defer copied.Close()
	_, copyErr := io.Copy(copied, source)
	if _, err := copied.Seek(0, io.SeekStart); err != nil || copyErr != nil {
		return errors.Join(copyErr, err)
	}
	return read(copied)
}
