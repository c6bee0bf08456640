package auto

// The constants in this file were tuned for accuracy, on public tables. Neither
// privacy nor the meaning of a stored release rests on them. Counts are in noise scales.

// Layouts. A growth is a level's budget over that of the one above.
const (
	depthTolerance = 1.5  // the factor in variance that a further level may cost, on several axes
	blockGrowth    = 1.45 // of three levels or more, on several axes
	probeShare     = wholeShare / 64

	fewRows      = 40.0 // for each top block
	sparseRows   = 1.0  // for each cell
	someRows     = 5.0  // for each cell
	sparseGrowth = 0.75 // with either of those
)

// Thresholds. A risk is the count that may stop, in deviations of a range. Lines
// are layouts in which a side of a box crosses one block, and grids the others.
const (
	lineRisk  = 2.25
	gridRisk  = 1.6
	stopLeast = 5.0
	stopMost  = 20.0
)

// The prior, before anything is learned.
const (
	leastValue  = 0.03125 // above zero; values then double until they are valueGap apart
	valueGap    = 0.4
	valueGrowth = 0.15   // the gap relative to the value, where that is more
	leastTotal  = 0.7    // the least guess of the total, in deviations of its noise
	emptyFade   = 0.5    // how quickly a guess lowers the odds of being empty
	tailWeight  = 0.0015 // of values far above the guess
	lineOdds    = 2.0    // that a block is empty, on one axis
	gridOdds    = 7.0    // the same on several
)

// Learning the prior. A freedom is the deviation of a log weight.
const (
	cellEmptyFreedom    = 2.0
	cellShapeFreedom    = 1.0
	guessedEmptyFreedom = 5.0
	guessedShapeFreedom = 1.25
	largeFreedom        = 3.0
	trendFreedom        = 0.75
	bendFreedom         = 0.25
	fitTolerance        = 0.1 // in log likelihood
	roughTolerance      = 0.5 // the same for the cells of a small table, where it loses nothing
	smallTable          = 200
	fitSteps            = 20
	largeFitSteps       = 23  // on a table that is sampled
	loneFitSteps        = 60  // for its only prior
	mostShareToRefit    = 0.8 // of the noise that the estimate keeps; above it, most counts pass through
)

// Estimates.
const (
	gaussianUnits  = 2.0  // the noise scales in a sigma
	passFrom       = 12.0 // a noisy count starts to pass through unchanged
	passAt         = 18.0
	weightPerCount = 5.0
	groupDoubt     = 0.15 // the least share of their noise's variance that the children of a group keep
	fewCells       = 12.0 // are not denoised at all
	enoughCells    = 100.0
)

// Context.
const (
	leastForContext = 60.0 // measured blocks
	cellMargin      = 10.0 // the gain in log likelihood for which context is used
	blockMargin     = 4.0  // the same where there are guesses
	contextRidge    = 10.0
	markSlope       = 0.1 // of the noisy count, in a mark
	markFloor       = 0.4 // relative to the mean mark
	lineRadius      = 20
	faintLoss       = 0.01 // the share of the squared error that may be owed to a context too faint for the sample
)

// Periods.
const (
	longestPeriod  = 128
	periodSample   = 2048 // blocks, from the start of the axis, where heaps are usually highest
	periodEvidence = 3.0  // the least autocorrelation, in deviations
	periodRepeats  = 4    // on each side of a block
)

// Smoothing.
const (
	smoothFrom = 1.25 // the running mean, over the scatter about it; the filter is fully on at twice this
	smoothMost = 0.9  // the filter's share of the estimate
)

// Thin tables.
const (
	thinRows    = 8.0  // the most, in deviations of the total's noise
	rungs       = 12   // of densities, each twice the one before
	chainDrifts = 4.0  // up a rung along the whole axis, and as many down
	evenShape   = 8.0  // of the negative binomial law of even counts
	lumpMean    = 3.0  // of the geometric law of a lump
	lumpyShare  = 0.1  // of the stretches that are not empty
	strays      = 0.05 // cells on the whole axis that ignore their state
	chainMargin = 25.0 // the gain in log likelihood for which a learned prior is used instead
	chainLimit  = 0.7  // as totalLimit
)

// Guesses.
const (
	lean          = 0.6 // towards the neighbouring parent; 1 would be linear interpolation
	occupiedFrom  = 8.0
	occupiedPrior = 0.3 // occupied blocks that each slice is credited with
	firstSlice    = 3.0 // how much likelier the first bin of an axis is
)

// Modelling and mending.
const (
	rowsPerTerm = 3.0  // the least for each value of the merged margins, in deviations
	noiseLeft   = 0.2  // the share of the noise's variance that a first estimate still has
	emptyGuess  = 0.02 // a guess at which a cell is read half by its sign, in deviations
	mostRoom    = 0.25 // how far a cell may move in one step, in deviations
	marginRoom  = 0.6  // the same on three axes or more, where sums matter more
	leastSpread = 0.05 // the least variance of a sum's bias, relative to its room
	thinSlice   = 64   // the fewest cells in a part of a margin that has very many
	totalLimit  = 0.3  // how far the total may stay from the noisy one, in deviations
)
