package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"
)

// visits writes a row for each visit to a clinic in 2024. Older patients come more often.
func visits(w io.Writer, rng *rand.Rand, patients int) {
	clinics := []string{"Harbour", "Harbour", "Harbour", "Mill", "Mill", "Orchard", "Quarry", "Quarry", "Ridge"}
	fmt.Fprintln(w, "patient,age,sex,clinic,day,minutes")
	for patient := 1; patient <= patients; patient++ {
		age, sex := ageAndSex(rng)
		clinic := clinics[rng.IntN(len(clinics))]
		for again := true; again; again = rng.IntN(300) < 60+age {
			// Visits are twice as frequent in January as in July.
			day := rng.IntN(366)
			for 4*rng.Float64() > 3+math.Cos(2*math.Pi*float64(day)/366) {
				day = rng.IntN(366)
			}
			date := time.Date(2024, time.January, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			fmt.Fprintf(w, "%d,%d,%s,%s,%s,%d\n", patient, age, sex, clinic, date, 5+rng.IntN(15)+rng.IntN(10+age/3))
		}
	}
}
