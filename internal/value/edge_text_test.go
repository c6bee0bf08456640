package value

import "testing"

func TestEdgesAreWrittenAsTheirNumbersAre(t *testing.T) {
	for _, bins := range [][3]string{
		{"-30", "120", "5"}, {"-2", "11", "0.125"}, {"-1e-15", "1e-15", "1e-17"}, {"0", "1e17", "1e15"},
	} {
		line, err := EvenLine(bins[0], bins[1], bins[2])
		if err != nil {
			t.Fatal(err)
		}
		for i := range line.Len() + 1 {
			if got, want := string(line.AppendEdge([]byte("["), i)), "["+line.Edge(nil, i).String(); got != want {
				t.Errorf("edge %d of %v is %s, and not %s", i, bins, got, want)
			}
		}
	}
}
