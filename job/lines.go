package job

import (
	"fmt"
	"io"
	"os"

	"github.com/dphist/dphist/domain"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadLines returns the lines of a text file that are not blank. The path "-" is
// standard input.
func ReadLines(path string) (lines []string, err error) {
	var text []byte
	if path == "-" {
		text, err = decodeText(os.Stdin, "standard input")
	} else {
		text, err = readText(path)
	}
	return domain.LabelLines(string(text)), err
}

// maxText is the most bytes in a spec file, or in a file of labels or queries.
const maxText = 256 << 20

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return decodeText(f, path)
}

// decodeText reads UTF-8, or what a byte-order mark declares.
func decodeText(r io.Reader, name string) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder())), maxText+1))
	if len(text) > maxText {
		return nil, fmt.Errorf("%s is over the limit of 256 MiB", name)
	}
	return text, err
}
