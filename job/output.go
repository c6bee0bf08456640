package job

import (
	"io/fs"
	"os"

	"github.com/dphist/dphist/internal/atomicfile"
	"github.com/dphist/dphist/internal/rows"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/release"
)

// CheckOutput finds, before anything is spent, what would keep a file from being written
// at path. It never lets an input be replaced. Without force, it also keeps a release
// file that a ledger paid for and, if the new output is paid for, any file at all.
func CheckOutput(path string, inputs []string, force, paid bool) error {
	if usage.IsURL(path) {
		return usage.Errorf("%s is a URL: write to a file, or to s3:// or gs:// with dphist-beam", path)
	}
	if existing, err := os.Stat(path); err == nil {
		switch {
		case isInput(existing, inputs):
			return usage.Errorf("%s is an input, and would be lost: write to another file", path)
		case force || !existing.Mode().IsRegular():
		case paid:
			return usage.Errorf("%s exists, and may be a release that was paid for: write to another file, or give --force to replace it", path)
		case wasCharged(path):
			return usage.Errorf("%s is a release that was paid for: write to another file, or give --force to replace it", path)
		}
	}
	f, err := atomicfile.Create(path, 0o666)
	if err == nil {
		f.Discard()
	}
	return err
}

func isInput(file fs.FileInfo, inputs []string) bool {
	for _, input := range inputs {
		parts, _ := rows.Parts([]string{input}) // reading it will report any fault
		for _, part := range append(parts, input) {
			info, err := os.Stat(part)
			if part == "-" {
				info, err = os.Stdin.Stat()
			}
			if err == nil && os.SameFile(info, file) {
				return true
			}
		}
	}
	return false
}

func wasCharged(path string) bool {
	m, err := release.Describe(path)
	return err == nil && m.Charged
}
