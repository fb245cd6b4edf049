package address

import (
	"slices"

	"github.com/nyaruka/phonenumbers"
)

// Candidates lists the addresses that a person may mean by what they typed. A
// national number gives one for each calling code in which it has a possible
// length, so the list never passes a few hundred.
func Candidates(typed string) []Address {
	exact, err := Parse("", withoutTextMark(typed))
	if err != nil {
		return nil
	}
	found := []Address{exact}
	w, _ := read("", withoutTextMark(typed))
	if w.plus || len(w.digits) < minDigits || len(w.digits) > maxDigits+len("011") {
		return found
	}
	found = append(found, Address(w.digits))
	if number, ok := international(w.digits); ok {
		found = append(found, number)
	}
	for _, plan := range plans().byCode {
		number, err := phonenumbers.Parse(w.digits, string(plan.main))
		if err != nil {
			continue
		}
		spelled := Address(phonenumbers.Format(number, phonenumbers.E164)).Respelled()
		if dialled, national := planOf(spelled.Digits()); dialled != nil && dialled.possible(national) {
			found = append(found, spelled)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
