package rows

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/threads"
)

// readInStripes lists all that the sinks are told of each row, in sorted order, or else the error.
func readInStripes(t *testing.T, path string, opt Options, threadCount int, stripe int64) (rows []string, err error) {
	t.Helper()
	var mu sync.Mutex
	note := func(b *count.Batch) {
		mu.Lock()
		defer mu.Unlock()
		rows = append(rows, slices.Repeat([]string{"no user"}, int(b.NoUser))...)
		for i := range b.Len {
			row := fmt.Sprint(b.Bins[0][i], b.Bins[1][i])
			if b.Side != nil && b.Side[i] >= 0 {
				row += fmt.Sprint(" side ", b.Side[i])
			}
			if b.Weights != nil {
				row += fmt.Sprint(" weight ", b.Weights[i])
			}
			if b.Users != nil {
				run, _ := slices.BinarySearch(b.Runs, int32(i+1))
				row += fmt.Sprint(" user ", b.Users[run-1])
			}
			rows = append(rows, row)
		}
	}
	opt.Keys = noise.NewUserKeys(new(uint64(1)))
	s := &scan{plan: must(newPlan(over("x=0:10", "y=a,b").Axes(), opt)), newSink: func() func(*count.Batch) { return note }}
	s.text.Stripe = stripe
	listed, err := opt.list([]string{path})
	if err == nil {
		err = s.readParts(threads.Limit(t.Context(), threadCount), listed.Parts)
	}
	if err != nil {
		return nil, err
	}
	slices.Sort(rows)
	return rows, nil
}

// trickyText has notes that look like rows, or like the other side of a quote. Some texts have faults.
func trickyText(rng *rand.Rand) string {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	notes := []string{
		"", "plain", `""`, `"q"`, ` "a,b" `, `5'10"`, `"say ""hi"""`, "\"two\nlines\"", "\"\n\"", `","`, "\"\r\n\r\n\"", "\",\n\"\"\n,\"",
		"\"\n7,3,a,1,\n8,4,b,1,\n\"", "\"\n7,3,a,1,\"\"\n\"", "lone\rreturn", "\"" + strings.Repeat("line\n", 30) + "\"", "too,many",
	}
	rng.Shuffle(len(notes), func(i, j int) { notes[i], notes[j] = notes[j], notes[i] })
	notes = notes[:1+rng.IntN(4)]
	counts := []string{"1", "2", "3", "4", "5", "6", "7", "8", "x", "", "99999999999999"}[:8+3*rng.IntN(2)]
	end := pick("\n", "\n", "\r\n", "\r")
	text := []byte(pick("", "", "\ufeff") + "id,x,y,n,note" + end)
	header := len(text)
	for range rng.IntN(60) {
		fields := []string{pick("1", "22", "ann", "", "333"), fmt.Sprint(rng.IntN(11)), pick("a", "b", "c"), pick(counts...), pick(notes...)}
		if rng.IntN(20) == 0 {
			fields = fields[:rng.IntN(5)]
		}
		text = append(text, strings.Join(fields, ",")+end...)
	}
	for i := rng.IntN(6); i < 3 && len(text) > header; i++ {
		text[header+rng.IntN(len(text)-header)] = "\"\"\",\n"[rng.IntN(5)]
	}
	return string(text[:max(header, len(text)-rng.IntN(3))])
}

func TestStripesReadAsOneThreadDoes(t *testing.T) {
	rng, dir := rand.New(rand.NewPCG(31, 32)), t.TempDir()
	outcomes := map[string]int{}
	for range 1500 {
		text := trickyText(rng)
		path := write(t, filepath.Join(dir, "a.csv"), text)
		opt := Options{
			Quote: []string{"", "double", "double", "none"}[rng.IntN(4)],
			User:  []string{"", "id"}[rng.IntN(2)], Count: []string{"", "n"}[rng.IntN(2)],
		}
		want, wantErr := readInStripes(t, path, opt, 1, 0)
		outcomes[fmt.Sprint(wantErr)]++
		for _, stripe := range []int64{1 + rng.Int64N(8), 1 + rng.Int64N(200)} {
			got, err := readInStripes(t, path, opt, 2+rng.IntN(4), stripe)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
				t.Fatalf("%q with %+v in stripes of %d:\n got %q, %v\nwant %q, %v", text, opt, stripe, got, err, want, wantErr)
			}
		}
	}
	if outcomes["<nil>"] < 500 || len(outcomes) < 8 {
		t.Errorf("the texts should be mostly sound, and otherwise have every kind of fault: %v", outcomes)
	}
}

// A quoted field may be so long that whole stripes lie in it, with no quote in sight.
func TestStripesAndLongLines(t *testing.T) {
	const row = "1,2,a,1,a note that makes the row longer and the test quicker\n"
	rows := func(bytes int) string { return strings.Repeat(row, bytes/len(row)) }
	field := func(line int) string {
		filler := rows(line - 100)
		return `1,2,b,1,"` + filler + strings.Repeat("x", line-10-len(filler)) + "\"\n"
	}
	for name, c := range map[string]struct{ text, want string }{
		"at the limit":       {field(maxLine), "<nil>"},
		"past the limit":     {field(maxLine + 1), "longer than 2 MiB"},
		"never closed":       {"1,2,b,1,\"\n" + rows(maxLine/2), "never closed"},
		"never closed, long": {"1,2,b,1,\"\n" + rows(2*maxLine), "longer than 2 MiB"},
		"closed badly":       {"1,2,b,1,\"\n" + rows(maxLine/2) + "\"x\n", "text follows"},
		"with no break":      {"1,2,b,1," + strings.Repeat("x", maxLine-8) + "\n", "<nil>"},
		"always in doubt":    {strings.Repeat("1,2,b,1,\""+strings.Repeat("\n", 500)+"\"\n", 10_000), "<nil>"},
	} {
		path := write(t, "a.csv", "id,x,y,n,note\n"+rows(200_000)+c.text+rows(200_000))
		want, wantErr := readInStripes(t, path, Options{Quote: "double"}, 1, 0)
		for _, stripe := range []int64{0, 200_020, 700_000} {
			got, err := readInStripes(t, path, Options{Quote: "double"}, 4, stripe)
			if !strings.Contains(fmt.Sprint(err), c.want) || fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
				t.Errorf("%s, in stripes of %d: got %d rows, %v; want %d, %v", name, stripe, len(got), err, len(want), wantErr)
			}
		}
	}
}

func TestStreamsOnManyThreadsMeetTheFirstFault(t *testing.T) {
	many := strings.Repeat("1,2,a,1\n", 16_000)
	path := write(t, "a.csv.gz", zipped("id,x,y,n\n"+many+"1,2,a,\n1,2,a,1,1\n"+many+"\"a\"b\n"))
	for threadCount := 1; threadCount < 6; threadCount++ {
		if _, err := readInStripes(t, path, Options{Count: "n"}, threadCount, 0); err == nil || !strings.Contains(err.Error(), "write 0 for no rows") {
			t.Errorf("on %d threads: %v", threadCount, err)
		}
	}
}
