package sheet

import (
	"cmp"
	"errors"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/hookledger/hookledger/internal/value/money"
)

// totals separates a table's total rows from its data, during one scan. A label alone cannot: an account
// may be called total. Summing costs time, so it starts only at the first row that needs it.
type totals struct {
	table   *table
	columns []Column
	// all sums the rows above, and section those of them since the last total. Both are nil until then.
	all, section *tally
	sectionEnded bool
	// below sums the whole table, for a total that stands at its top.
	below *tally
}

// isTotal is given each row in turn, once its shape is checked. It fails a row that could be a total or data.
func (s *totals) isTotal(row *Row) bool {
	total := s.classify(row)
	if s.all != nil {
		s.follow(row.record, total)
	}
	return total
}

func (s *totals) classify(row *Row) bool {
	signs := s.table.signs(row.record, s.columns)
	whole, lacking := signs.label == wholeLabel, row.err != nil
	switch {
	case signs.formula || (whole && signs.bare && lacking):
		return true
	case !signs.bare && !(whole && (signs.keyed || lacking)):
		return false
	}
	summed, err := s.sumsAround(row.record.number)
	if err != nil {
		row.err = err
		return false
	}
	numbers := s.numbers(row.record)
	match := slices.IndexFunc(summed, func(t *tally) bool { return t.gives(numbers, s.currency(row.record)) })
	const choose = "could be a total or a row of data, as its amounts are %s; remove it if it is a total, or else import it in a file of its own"
	switch {
	case lacking:
		return match >= 0
	case signs.bare && signs.keyed:
		if alone := summed[0].rows == 0 && len(row.reader.tables) == 1; match < 0 && !alone {
			row.Fail("", choose, "not the sums of the other rows")
		}
		return match >= 0
	// Two rows often have the same amount, and any number of them have zero.
	case match >= 0 && summed[match].rows > 1 && slices.ContainsFunc(numbers, func(n stated) bool { return !n.readings[0].IsZero() }):
		row.Fail("", choose, "the sums of the other rows")
	}
	return false
}

func (s *totals) follow(row record, total bool) {
	if !total {
		if s.sectionEnded {
			s.section = newTally()
		}
		numbers, currency := s.numbers(row), s.currency(row)
		s.all.add(numbers, currency)
		s.section.add(numbers, currency)
	}
	s.sectionEnded = total
}

// sumsAround returns the tallies that a total in that row could state.
func (s *totals) sumsAround(number int) ([]*tally, error) {
	looksTotal := func(row record) bool {
		signs := s.table.signs(row, s.columns)
		return signs.formula || (signs.label == wholeLabel && signs.bare)
	}
	if s.all == nil {
		s.all, s.section = newTally(), newTally()
		err := s.table.scanBody(func(row record) error {
			if row.number == number {
				return errEnough
			}
			s.follow(row, looksTotal(row))
			return nil
		})
		if !errors.Is(err, errEnough) {
			return nil, err
		}
	}
	if s.all.rows > 0 {
		return []*tally{s.all, s.section}, nil
	}
	var err error
	if s.below == nil {
		s.below = newTally()
		err = s.table.scanBody(func(row record) error {
			if row.number != number && !looksTotal(row) {
				s.below.add(s.numbers(row), s.currency(row))
			}
			return nil
		})
	}
	return []*tally{s.below}, err
}

// stated is a row's number in a declared column, read with a decimal point and with a decimal comma.
type stated struct {
	column   int
	readings [2]decimal.Decimal
}

func (s *totals) numbers(row record) []stated {
	var numbers []stated
	for column := range s.columns {
		c := row.at(s.table.place(column))
		if !c.own() || len(c.text) > maxLabelBytes {
			continue
		}
		n, ok := splitNumeral(c.value())
		if !ok {
			continue
		}
		point, pointErr := parseAmount("", cmp.Or(n.with("."), n.with(",")))
		comma, commaErr := parseAmount("", cmp.Or(n.with(","), n.with(".")))
		if pointErr == nil && commaErr == nil {
			numbers = append(numbers, stated{column, [2]decimal.Decimal{point.Decimal(), comma.Decimal()}})
		}
	}
	return numbers
}

// currency is what the row has in the column of that name, if the import reads one.
func (s *totals) currency(row record) money.Currency {
	column := slices.IndexFunc(s.columns, func(c Column) bool { return c.Name == "currency" })
	if column < 0 {
		return ""
	}
	return currencyNamed(row.at(s.table.place(column)).value())
}

// tally sums rows by column: in each currency, and under the empty one all together.
type tally struct {
	rows int
	sums map[tallyKey][2]decimal.Decimal
}

type tallyKey struct {
	column   int
	currency money.Currency
}

func newTally() *tally { return &tally{sums: map[tallyKey][2]decimal.Decimal{}} }

func (t *tally) add(numbers []stated, currency money.Currency) {
	t.rows++
	for _, number := range numbers {
		for _, key := range slices.Compact([]tallyKey{{number.column, ""}, {number.column, currency}}) {
			sums := t.sums[key]
			t.sums[key] = [2]decimal.Decimal{sums[0].Add(number.readings[0]), sums[1].Add(number.readings[1])}
		}
	}
}

// gives reports that there are numbers, and that each is its column's sum, or the count of rows in a column of words.
func (t *tally) gives(numbers []stated, currency money.Currency) bool {
	for _, number := range numbers {
		together, numeric := t.sums[tallyKey{number.column, ""}]
		apart, listed := t.sums[tallyKey{number.column, currency}]
		counts := !numeric && number.readings[0].Equal(decimal.NewFromInt(int64(t.rows)))
		if !counts && !number.is(together) && !(listed && number.is(apart)) {
			return false
		}
	}
	return len(numbers) > 0
}

func (n stated) is(sums [2]decimal.Decimal) bool {
	for index, reading := range n.readings {
		// A total is often shown to the cent.
		if reading.Equal(sums[index]) || reading.Equal(sums[index].Round(2)) {
			return true
		}
	}
	return false
}
