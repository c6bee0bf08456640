package main

// A kernel says how to call the assembly in place of its twin in package generic.
// The function that is written has the twin's parameters.
type kernel struct {
	name     string
	internal bool   // a hand-written function calls it, so it is not exported
	check    string // panics unless the assembly will stay within its slices
	// Assembly takes a multiple of step elements of the slices listed, and the
	// twin takes the rest. Without a step it takes them all.
	step   int
	slices string
	when   string // the condition on which assembly runs, if there is one
	args   string // what assembly is given, where that is not the parameters
}

// lanes is generic.Lanes.
const lanes = 16

var kernels = []kernel{
	{name: "AppendDigit", step: 64, slices: "dst high low", args: "dst[:n], high[:n], low[:n], uint32(radix)<<16|uint32(radix)"},
	{name: "AddDifferences", step: 8, slices: "sums at plus minus"},
	{name: "MulAdd", step: 16, slices: "at bins"},
	{name: "EvenBins", step: 8, slices: "dst x", args: "dst[:n], x[:n], (*[6]float64)(unsafe.Pointer(e))"},
	{name: "Hundredths", step: 8, slices: "x"},
	{name: "AddNormal", check: "_ = c.Size[:n]", when: "n%8 == 0", args: "(*[1792]float64)(unsafe.Pointer(c)), n, (*[5]float64)(unsafe.Pointer(p))"},

	{name: "DecimalTexts", step: 8, slices: "x dst"},
	{name: "DecimalCodes", step: 8, slices: "x dst"},
	{name: "AroundEach", step: 8, slices: "estimates low high variances"},
	{name: "HoldEach", step: 8, slices: "estimates low high"},

	{name: "ScanClasses", check: "checkScanClasses(min(len(separators), len(ends), len(quotes), len(blanks)), len(text))"},
	{name: "ScanPositions", check: "checkScanPositions(len(dst), len(mask))"},

	{name: "FloorLog", check: "checkLanes(len(words), len(dst), undecided)", args: "dst, undecided, words, (*[12]float32)(unsafe.Pointer(band))"},
	{
		name:  "LookUp",
		check: "checkLanes(len(words), len(dst), undecided); _ = table[1<<(31-shift)-1]",
		args:  "dst, undecided, words, table, uint32(shift), 1<<31|(1<<shift-1)",
	},
	{
		name:  "Refine",
		check: "checkLanes(len(words), min(len(z), len(fine)), undecided)",
		args:  "z, undecided, words, fine, r.Bits, 1<<r.Bits-1, r.Slope, r.Offset",
	},
	{name: "Lengthen", check: "checkGroups(len(tail), min(len(dst), len(z)))", args: "dst, z, tail, uint64(bits), 1<<bits-1"},
	{name: "Contenders", check: "checkLanes(len(scores), len(words), marked)"},

	{
		name:  "DPScan",
		check: "near = checkDPScan(near, len(values), starts)",
		args:  "&near[0], values, &starts.Cost[0], &starts.Sum[0], &starts.Pos[0], sum, pos, slack",
	},
	{
		name:  "DPRank",
		check: "checkDPRank(starts)",
		args:  "&ends.Least, &ends.Second, &ends.Sum, &ends.Pos, &ends.Winner, starts.Cost, starts.Sum, starts.Pos",
	},

	{name: "LinearBins", step: lanes, slices: "dst src"},
	{name: "LogBins", step: lanes, slices: "dst src"},
	{name: "AddScaled32", step: lanes, slices: "dst src"},
	{name: "Accumulate", step: lanes, slices: "dst src"},
	{name: "MultiplyBy", step: lanes, slices: "dst src"},
	{name: "Nudge", step: lanes, slices: "dst step weight"},
	{name: "TallyPositives", step: lanes, slices: "y sum count top"},
	{name: "DotLanes", internal: true, step: lanes, slices: "a b"},
	{name: "SumLanes", internal: true, step: lanes, slices: "x"},
	{name: "SumLanes32", internal: true, step: lanes, slices: "x"},
	{name: "AddOuter", check: "dst = dst[:len(a)*len(b)]", when: "len(b)%8 == 0"},
	{name: "LookUpEstimates", step: lanes, slices: "dst noisy class bins"},
	{name: "AddResiduals", step: lanes, slices: "mean noisy means capped residuals squares"},
	{name: "NudgeCapped", step: lanes, slices: "dst step"},
	{name: "ReadBySign", step: lanes, slices: "dst noisy mean share"},
	{name: "Narrow", step: lanes, slices: "dst src"},
	{name: "NeighbourMeans", check: "_ = src[:len(means)+2*generic.NeighbourReach]", step: lanes, slices: "means squares noisy src"},
	{name: "SumsOfFive", check: "_ = src[4*stride:][:len(dst)]", step: lanes, slices: "dst src"},
	{
		name: "Wiener",
		step: lanes, slices: "dst old noisy means squares",
		args: "dst[:n], old[:n], noisy[:n], means[:n], squares[:n], f.Noise, f.Least, f.From, f.Most",
	},
	{name: "MultiplyUnless", step: lanes, slices: "dst src skip"},
	{name: "LookUp32", step: lanes, slices: "dst index"},
	{name: "Tilt", check: "base, rows = base[:len(dst)], rows[:len(theta)*len(dst)]", when: "len(dst)%generic.Lanes == 0"},
	{name: "RunningRows", internal: true, check: "dst, a, b = dst[:len(rows)], a[:len(rows)], b[:len(rows)]"},
	{name: "FillGuesses", step: lanes, slices: "mean weight guess known"},
	{name: "AddWrapping", step: lanes, slices: "dst src"},
	{name: "SumRuns32", check: "src = src[:len(dst)*fan]", when: "fan%generic.Lanes == 0"},
	{name: "Blend32", step: lanes, slices: "dst x y z scale"},
	{name: "OverBlend32", step: lanes, slices: "dst x y z"},
	{name: "RunningMarks", step: lanes, slices: "marks sums bins"},

	{
		name:  "Product",
		check: "checkProduct(dst, addend, a, b, p)",
		when:  "p.Columns%8 == 0",
		args:  "dst, addend, a, b, (*[7]int)(unsafe.Pointer(p))",
	},
	{name: "ScaleRows", check: "checkRows(len(src), len(dst), len(factors))", when: "len(factors)%8 == 0"},
	{name: "AddScaledRows", check: "checkRows(len(src), len(dst), len(factors))", when: "len(factors)%8 == 0"},
	{name: "AddColumnDots", check: "checkRows(len(a), len(b), len(dst))", when: "len(dst)%8 == 0"},
	{name: "AddRowsAt", check: "checkRowsAt(dst, table, at, width)", when: "width%8 == 0"},
	{name: "Exp32", step: 16, slices: "dst src"},
	{name: "Adam", step: 16, slices: "x mean square gradient"},
}
