package domain_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/dphist/dphist/domain"
)

func TestLabelForms(t *testing.T) {
	a := axis("x=Thüringen,Straße,1,2.50,cream cheese ,2024-03-04")
	wantOutcomes(t, a, plain, map[any][]string{
		"Thüringen":            {"Thüringen", "THÜRINGEN", "Thu\u0308ringen", " thüringen\u00a0"},
		"Straße":               {"STRASSE"},
		"1":                    {"1", "1.0", "01", "+1", "1e0", "1,0", "１"},
		"2.50":                 {"2.5", "2,5"},
		"cream cheese":         {"cream cheese", "Cream Cheese "},
		domain.UnknownLabel:    {"Thuringen", "-1", "1.00000000000000000000000001", "(other)"},
		domain.NoValue:         {"", " "},
		domain.BadEncoding:     {"Th\xfcringen"},
		domain.AmbiguousNumber: {"1,000"},
	})
	got := []int{a.BinInt(1), a.BinFloat(2.5), a.BinFloat32(2.5), a.BinDecimal(2500, 3), a.BinDay(19786), a.BinInt(7)}
	if want := []int{2, 3, 3, 3, 5, int(domain.UnknownLabel)}; !reflect.DeepEqual(got, want) {
		t.Errorf("typed values are in bins %v, want %v", got, want)
	}
	wantOutcomes(t, axis("x=a,..."), plain, map[any][]string{
		"a": {"A"}, "(other)": {"b", "...", "(other)", "1,000"}, domain.NoValue: {""}, domain.BadEncoding: {"\xff"},
	})
}

func TestManyLabels(t *testing.T) {
	var labels []string
	for i := range 20000 {
		labels = append(labels, fmt.Sprintf("%0*d", i%30, i), fmt.Sprintf("The same start, %d, and the same end", i))
	}
	a := must(domain.Categories("x", labels...))
	for i, label := range labels {
		if exact, loose := a.BinText([]byte(label), plain), a.BinText([]byte(label+" "), plain); exact != i || loose != i {
			t.Fatalf("%q is in bins %d and %d, want %d", label, exact, loose, i)
		}
	}
}

func TestSuggest(t *testing.T) {
	a := axis("x=Female,Male,Thüringen,<=50K,>50K,whole milk,1234")
	for value, want := range map[string]string{
		"femlae": "Female", "Mael": "Male", "Thuringen": "Thüringen", ">50K.": ">50K", "whole_milk": "whole milk",
		"1235": "", "unknown": "", "?": "",
	} {
		if got, ok := a.Suggest(value); got != want || ok != (want != "") {
			t.Errorf("Suggest(%q) = %q, %v; want %q", value, got, ok, want)
		}
	}
}

func TestHierarchyIsGroupedStably(t *testing.T) {
	a := places()
	want := [][]string{{"Ohio", "Adams", "1"}, {"Ohio", "Adams", "3"}, {"Ohio", "Wood", "2"}, {"Iowa", "Adams", "1"}, {"Iowa", "Polk", "4"}}
	if got := a.Spec().Paths; !reflect.DeepEqual(got, want) || a.Name() != "tract" {
		t.Errorf("%s has the paths %v, want %v", a.Name(), got, want)
	}
	if got, want := a.Groups(), [][]int{{2, 3, 4, 5}, {2, 4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the groups are %v, want %v", got, want)
	}
	if axis("x=a,b").Groups() != nil || axis("x=0:4").Groups() != nil {
		t.Error("a flat axis has groups")
	}
	wantOutcomes(t, a, plain, map[any][]string{"3": {"03"}, domain.AmbiguousLeaf: {"1"}, domain.UnknownLabel: {"9"}})
}

func TestBadHierarchies(t *testing.T) {
	for want, paths := range map[string][][]string{
		"twice":     {{"a", "x"}, {"b", "x"}, {"a", "x"}},
		"same text": {{"a", "x"}, {"A", "y"}},
		"path 2":    {{"a", "x"}, {"b"}},
		"empty":     {{"a", " "}},
		"gather":    {{"a", "..."}},
		"no paths":  nil,
	} {
		_, err := domain.Hierarchy([]string{"top", "leaf"}, paths)
		wantError(t, fmt.Sprint(paths), err, want)
	}
	_, err := domain.Hierarchy([]string{"top", "TOP"}, [][]string{{"a", "b"}})
	wantError(t, "top, TOP", err, "same column")
}

func TestBinner(t *testing.T) {
	a := places()
	all := must(a.Binner([]string{"TRACT", "age", "County", "state"}))
	for bin, path := range a.Spec().Paths {
		if got := all.BinText(row(path...), plain); got != bin {
			t.Errorf("%v is in bin %d, want %d", path, got, bin)
		}
	}
	some := must(a.Binner([]string{"tract", "state"}))
	for values, want := range map[[2]string]int{
		{"iowa ", "1.0"}: 3, {"Ohio", "1"}: 0, {"Ohio", "4"}: int(domain.UnknownPath),
		{"Utah", ""}: int(domain.UnknownLabel), {"Ohio", ""}: int(domain.NoValue),
	} {
		codes := []int{some.Level(0).BinText([]byte(values[0]), plain), some.Level(1).BinText([]byte(values[1]), plain)}
		if got := some.BinText(row(values[:]...), plain); got != want || some.Leaf(codes) != want {
			t.Errorf("%v is in bins %d and %d, want %d", values, got, some.Leaf(codes), want)
		}
	}
	_, err := a.Binner([]string{"county", "tract"})
	wantError(t, "county, tract", err, "add a column for state")
	_, err = a.Binner([]string{"state", "tracts"})
	wantError(t, "state, tracts", err, `did you mean "tracts"`)
	if got := must(axis("age=0:100:10").Binner([]string{"Age"})).BinText(row("35"), plain); got != 3 {
		t.Errorf("35 is in bin %d, want 3", got)
	}
}

func TestFoldLowersEveryASCIIByteInEveryPlace(t *testing.T) {
	for length := 1; length < 20; length++ {
		for at := range length {
			for c := range byte(128) {
				text := []byte(strings.Repeat("Z", length))
				text[at] = c
				if got, want := domain.Fold(string(text)), strings.ToLower(strings.TrimSpace(string(text))); got != want {
					t.Fatalf("%q folds to %q, want %q", text, got, want)
				}
			}
			if text := strings.Repeat("a", at) + "É" + strings.Repeat("B", length-at); domain.Fold(text) != strings.ToLower(text) {
				t.Fatalf("%q folds to %q", text, domain.Fold(text))
			}
		}
	}
}
