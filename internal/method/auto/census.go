package auto

import "sync"

// A census counts the blocks by class and bin.
type census struct {
	blocks   [classes][rowLength]uint32
	held     [classes]bool    // whether a class has blocks
	guess    [classes]float64 // the mean over measured blocks
	measured float64
}

// census counts the blocks. guesses goes by class.
func (d *denoiser) census(class classing, guesses *[classes]float64) *census {
	all := &census{guess: *guesses, measured: float64(len(d.bin))}
	if len(d.bin) < classes*rowLength { // too few to repay the counters
		for i, c := range class.of(0, len(d.bin)) {
			all.blocks[c%classes][d.bin[i]]++
		}
	} else {
		var lock sync.Mutex
		d.runBy(len(d.bin), 4*grain, func(lo, hi int) {
			var t counters
			for ; lo < hi; lo += grain {
				end := min(lo+grain, hi)
				if class == nil {
					t.countOneClass(d.bin[lo:end])
				} else {
					t.count(class[lo:end], d.bin[lo:end])
				}
			}
			lock.Lock()
			defer lock.Unlock()
			t.addTo(all)
		})
	}
	for c := range all.blocks {
		all.held[c] = all.blocks[c] != [rowLength]uint32{}
		all.measured -= float64(all.blocks[c][noBin])
	}
	return all
}

// counters count at most four grains of blocks. Neighbours often have the same class and bin, so
// they take turns on four counters, and need not wait for each other.
type counters [classes * rowLength][4]uint16

// count adds blocks to the counters. Inlined, its loop would run out of registers.
//
//go:noinline
func (t *counters) count(class, bins []uint8) {
	class = class[:len(bins)]
	at := func(c, b uint8) uint { return (uint(c)*rowLength + uint(b)) % uint(len(t)) }
	i := 0
	for ; i < len(bins)-7; i += 8 {
		c, b := (*[8]uint8)(class[i:i+8]), (*[8]uint8)(bins[i:i+8])
		t[at(c[0], b[0])][0]++
		t[at(c[1], b[1])][1]++
		t[at(c[2], b[2])][2]++
		t[at(c[3], b[3])][3]++
		t[at(c[4], b[4])][0]++
		t[at(c[5], b[5])][1]++
		t[at(c[6], b[6])][2]++
		t[at(c[7], b[7])][3]++
	}
	for ; i < len(bins); i++ {
		t[at(class[i], bins[i])][0]++
	}
}

func (t *counters) countOneClass(bins []uint8) {
	for ; len(bins) >= 8; bins = bins[8:] {
		t[bins[0]][0]++
		t[bins[1]][1]++
		t[bins[2]][2]++
		t[bins[3]][3]++
		t[bins[4]][0]++
		t[bins[5]][1]++
		t[bins[6]][2]++
		t[bins[7]][3]++
	}
	for _, b := range bins {
		t[b][0]++
	}
}

func (t *counters) addTo(all *census) {
	for i := range t {
		if n := &t[i]; *n != [4]uint16{} {
			all.blocks[i/rowLength][i%rowLength] += uint32(n[0]) + uint32(n[1]) + uint32(n[2]) + uint32(n[3])
		}
	}
}

// meanGuesses returns the mean guess of the measured blocks in each of other classes. guesses goes by the denoiser's own.
func (d *denoiser) meanGuesses(other classing, guesses *[classes]float64) (means [classes]float64) {
	var sums, counts [classes]float64
	for i, every := 0, 1+2*min(len(other)/grain, 15); d.class != nil && i < len(other); i += every { // a sample will do
		if d.bin[i] != noBin {
			sums[other[i]%classes] += min(guesses[d.class[i]%classes], topValue)
			counts[other[i]%classes]++
		}
	}
	for c, n := range counts {
		means[c] = pick(n > 0, sums[c]/n, min(guesses[0], topValue))
	}
	return means
}
