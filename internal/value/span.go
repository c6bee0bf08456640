package value

import (
	"bytes"
	"slices"
	"strconv"
)

// A span is the numbers that a top-coded or grouped value stands for.
type span struct {
	lo, hi         Number
	loOpen, hiOpen bool // that end is not in the span
}

// spanForms has the words around a number that leave one end unbounded. Each comes
// before any whose prefix is a prefix of its own.
var spanForms = []struct {
	prefix, suffix string
	up, open       bool
}{
	{">=", "", true, false}, {"≥", "", true, false}, {">", "", true, true}, {"over ", "", true, true},
	{"more than ", "", true, true}, {"less than ", "", false, true},
	{"<=", "", false, false}, {"≤", "", false, false}, {"<", "", false, true}, {"under ", "", false, true},
	{"", "+", true, false}, {"", " and over", true, false}, {"", " or over", true, false},
	{"", " or more", true, false}, {"", " and older", true, false}, {"", " or older", true, false},
	{"", " and above", true, false}, {"", " or above", true, false}, {"", " and up", true, false}, {"", " plus", true, false},
	{"", " and under", false, false}, {"", " or less", false, false},
}

// parseSpan reads the likes of > 89, 85+, <1 and 1-4, which holds both of its ends.
func parseSpan(text []byte, n *Notation) (span, Reason) {
	const longest = 80
	text = bytes.TrimSpace(text)
	if len(text) > longest || !bytes.ContainsAny(text, "0123456789") {
		return span{}, NotANumber
	}
	if s, ok := parseInterval(text); ok {
		return s, readable
	}
	if bare := withoutYears(text); len(bare) < len(text) {
		if d, why := parseNumber(bare, n); why != NotANumber {
			return span{lo: d, hi: d}, why
		}
		text = bare
	}
	for _, form := range spanForms {
		end := len(text) - len(form.suffix)
		if end <= len(form.prefix) || !bytes.EqualFold(text[:len(form.prefix)], []byte(form.prefix)) ||
			!bytes.EqualFold(text[end:], []byte(form.suffix)) {
			continue
		}
		d, why := parseSpanEnd(text[len(form.prefix):end], n)
		if form.up {
			return span{d, infinity(1), form.open, true}, why
		}
		return span{infinity(-1), d, true, form.open}, why
	}
	for _, separator := range []string{" to ", "–", "-"} {
		at := bytes.Index(text[1:], []byte(separator)) + 1 // a first dash is a sign
		if at == 0 {
			continue
		}
		lo, loWhy := parseSpanEnd(text[:at], n)
		hi, hiWhy := parseSpanEnd(text[at+len(separator):], n)
		if loWhy == NotANumber || hiWhy == NotANumber || loWhy == hiWhy && loWhy == readable && lo.Compare(hi) > 0 {
			break
		}
		return span{lo: lo, hi: hi}, min(loWhy, hiWhy)
	}
	return span{}, NotANumber
}

// Band returns the edges [from, to) of a band of whole numbers, written as published tables
// write them: 0-49 ends at 50, and 85+ at inf.
func Band(text string) (from, to string, ok bool) {
	if _, isNumber := ParseNumber(text); isNumber {
		return "", "", false
	}
	s, why := parseSpan([]byte(text), &Notation{})
	if why != readable || s.loOpen && !s.lo.IsInf() {
		return "", "", false
	}
	if s.hiOpen {
		return s.lo.String(), s.hi.String(), true
	}
	last, whole := s.hi.Floor(0)
	return s.lo.String(), strconv.FormatInt(last+1, 10), whole
}

// parseInterval reads a bin's label, such as our own [0,5) or pandas' (0, 5].
func parseInterval(text []byte) (s span, ok bool) {
	opens, closes := text[0], text[len(text)-1]
	// (1,250) is an accountant's negative number.
	if len(text) < len("[0,1)") || opens != '[' && (opens != '(' || closes != ']') || closes != ')' && closes != ']' {
		return s, false
	}
	lo, hi, _ := bytes.Cut(text[1:len(text)-1], []byte(","))
	s.loOpen, s.hiOpen = opens == '(', closes == ')'
	if s.lo, ok = ParseNumber(string(lo)); !ok {
		return s, false
	}
	s.hi, ok = ParseNumber(string(hi))
	return s, ok && s.lo.Compare(s.hi) < 0
}

// withoutYears drops the unit from an age such as 1-4 years or 85 years and over.
func withoutYears(text []byte) []byte {
	for _, unit := range []string{" years", " Years", " year", " Year", " yrs"} {
		if before, after, found := bytes.Cut(text, []byte(unit)); found {
			return slices.Concat(before, after)
		}
	}
	return text
}

func parseSpanEnd(text []byte, n *Notation) (Number, Reason) {
	text = bytes.TrimSpace(text)
	if d, why := parseNumber(text, n); why != NotANumber {
		return d, why
	}
	return parseAmount(text, n)
}

// below reports whether all of the span is below x, or none of it is.
// With orEqual, x itself counts as below.
func (s span) below(x Number, orEqual bool) (all, none bool) {
	lo, hi := s.lo.Compare(x), s.hi.Compare(x)
	return hi < 0 || hi == 0 && (orEqual || s.hiOpen), lo > 0 || lo == 0 && (!orEqual || s.loOpen)
}

func (s span) holds(x Number) bool {
	allBelow, _ := s.below(x, false)
	_, allAbove := s.below(x, true)
	return !allBelow && !allAbove
}
