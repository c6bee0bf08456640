package generic

// AddDifferences adds table[at[i]+plus[i]] − table[at[i]+minus[i]] to each sums[i].
// A place outside the table holds 0.
func AddDifferences(sums []int64, at, plus, minus []int, table []int64) {
	at, plus, minus = at[:len(sums)], plus[:len(sums)], minus[:len(sums)]
	for i, sum := range sums {
		if place := at[i] + plus[i]; uint(place) < uint(len(table)) {
			sum += table[place]
		}
		if place := at[i] + minus[i]; uint(place) < uint(len(table)) {
			sum -= table[place]
		}
		sums[i] = sum
	}
}
