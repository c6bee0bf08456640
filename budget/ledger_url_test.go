package budget

import (
	"fmt"
	"strings"
	"testing"
)

func TestALedgerInAStoreIsRefused(t *testing.T) {
	l := Ledger("s3://bucket/ledger")
	total, err := Parse("1", "", "")
	if err != nil {
		t.Fatal(err)
	}
	_, errRead := l.Read()
	_, errCharge := l.Charge(Charge{Budget: total})
	for _, err := range []error{l.Init(total, ""), errRead, errCharge} {
		if !strings.Contains(fmt.Sprint(err), "a file system that can lock") {
			t.Errorf("got %v", err)
		}
	}
}
