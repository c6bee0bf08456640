package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dphist/dphist/internal/usage"
)

var names = strings.Fields(`t/year=2023/a.csv t/year=2023/b.parquet t/year=2024/deep/c.csv t/year=2024/notes.pdf t/_SUCCESS
	t/_temporary/d.csv t2/e.csv t2/f[1].csv t2/_SUCCESS t2/.e.csv.crc twice/a.csv twice/a.csv.gz
	delta/_delta_log/0.json delta/p=1/a.parquet delta/p=1/b.parquet spark/part-0 spark/part-1`)

func bucket(prefix string) (parts []Part, _ error) {
	for _, name := range append(names, "t/", "t/year=2023/") { // as a console makes folders
		if url := "s3://b/" + name; strings.HasPrefix(url, prefix) {
			parts = append(parts, Part{Path: url})
		}
	}
	return parts, nil
}

func TestAStoreIsListedAsADiskIs(t *testing.T) {
	disk := t.TempDir()
	for _, name := range names {
		path := filepath.Join(disk, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const table = "t/year=2023/a.csv t/year=2023/b.parquet t/year=2024/deep/c.csv -t/_temporary -t/year=2024/notes.pdf ."
	for inputs, want := range map[string]string{
		"t":                    table,
		"t/":                   table,
		"t/*":                  table,
		"t/**":                 table,
		"t/**/*.csv":           "t/year=2023/a.csv t/year=2024/deep/c.csv -t/_temporary .",
		"t/year=202[!4]/?.csv": "t/year=2023/a.csv .",
		"t2/*":                 "t2/e.csv t2/f[1].csv .",
		"t2/f[1].csv":          "t2/f[1].csv .",
		"t?/e.csv spark":       "t2/e.csv spark/part-0 spark/part-1 .",
		"t2 t2/e.csv":          "t2/e.csv is given twice",
		"twice/*":              "named as copies",
		"delta":                "delta is a Delta Lake table",
		"delta/p=1/*.parquet":  "delta is a Delta Lake table",
		"t2/e":                 "t2/e: ",
		"t2/*.tsv":             "nothing matches t2/*.tsv",
		"t/**.csv":             "nor a sound pattern",
	} {
		for _, root := range []string{disk + "/", "s3://b/"} {
			var paths []string
			for input := range strings.FieldsSeq(inputs) {
				paths = append(paths, root+input)
			}
			listed, err := List(paths, bucket)
			got := ""
			for _, p := range listed.Parts {
				got += p.Path + " "
			}
			for _, s := range listed.Skipped {
				got += "-" + s.Path + " "
			}
			got = strings.ReplaceAll(got+".", root, "")
			if err == nil && got != want || err != nil && !strings.Contains(strings.ReplaceAll(err.Error(), root, ""), want) {
				t.Errorf("%s: got %q and %v, want %q", paths, got, err, want)
			}
		}
	}
}

func TestKeysOfAnObject(t *testing.T) {
	if got := fmt.Sprint(Part{Path: "s3://b/t/year=2024/at=10%3A00/a=b.csv"}.Keys()); got != "[{year 2024} {at 10:00}]" {
		t.Errorf("got %s", got)
	}
}

func TestAURLNeedsAStore(t *testing.T) {
	for _, url := range []string{"s3://b/t", "gs://b/*.csv"} {
		if _, err := List([]string{url}, nil); !errors.Is(err, usage.Err) || !strings.Contains(err.Error(), url+" is a URL") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
