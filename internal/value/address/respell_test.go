package address_test

import (
	"testing"

	"github.com/nyaruka/phonenumbers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/value/address"
)

func TestANumbersSpellingsAreOneAddress(t *testing.T) {
	t.Parallel()
	for want, others := range map[address.Address][]address.Address{
		"+525512345678":  {"+5215512345678", "+520445512345678", "+52015512345678"},
		"+5511987654321": {"+551187654321", "+55011987654321", "+5501187654321"},
		"+5491123456789": {"+541123456789", "+54111523456789", "+540111523456789", "+549111523456789", "+5401123456789", "+54901123456789"},
		"+5493514123456": {"+543514123456", "+54351154123456"},
		"+5492966412345": {"+542966412345", "+54296615412345"},
		"+447911123456":  {"+4407911123456"},
		"+33612345678":   {"+330612345678"},
		"+4915123456789": {"+49015123456789"},
		"+2348021234567": {"+23408021234567"},
		"+79123456789":   {"+789123456789"},
		"+36201234567":   {"+3606201234567"},
		"+12025550100":   {"+112025550100"},
		"+2250102345678": {"+22502345678"},
		"+2250544345678": {"+22544345678"},
		"+2250707345678": {"+22507345678"},
		"+2252722445678": {"+22522445678"},
		"+2290197123456": {"+22997123456"},
		"+24177123456":   {"+24107123456", "+2417123456", "+241077123456"},
		"+24162123456":   {"+24102123456"},
		"+24111441234":   {"+24101441234"},
		"+237671234567":  {"+23771234567"},
		"+237222123456":  {"+23722123456"},
		"+84323456789":   {"+841623456789", "+8401623456789"},
		"+84703456789":   {"+841203456789"},
		"+84793456789":   {"+841213456789"},
		"+84833456789":   {"+841233456789"},
		"+84563456789":   {"+841863456789"},
		"+23057123456":   {"+2307123456"},
		"+576012345678":  {"+5712345678"},
		"+593991234567":  {"+59391234567", "+5930991234567"},
	} {
		number, err := phonenumbers.Parse(string(want), "")
		require.NoError(t, err)
		assert.True(t, phonenumbers.IsValidNumber(number), want)
		for _, other := range append(others, want) {
			assert.Equal(t, want, other.Respelled(), other)
		}
	}
}

func TestOtherPeoplesNumbersStayApart(t *testing.T) {
	t.Parallel()
	for _, kept := range []address.Address{
		"+390612345678", "+242061234567", "+25006123456", "+78121234567", "+551132654321", "+558001234567", "+548001234567",
		"+23788123456", "+22981123456", "+841900123456", "+4400123", "+44", "+", "07911123456", "Acme", "GB.1349120865",
	} {
		assert.Equal(t, kept, kept.Respelled())
	}
}

func TestNoCountrysPresentNumbersAreRewritten(t *testing.T) {
	t.Parallel()
	for region := range phonenumbers.GetSupportedRegions() {
		for kind := phonenumbers.FIXED_LINE; kind < phonenumbers.UNKNOWN; kind++ {
			number := phonenumbers.GetExampleNumberForType(region, kind)
			// libphonenumber still takes both spellings of these two countries.
			if number == nil || region == "AR" || region == "GA" {
				continue
			}
			present := address.Address(phonenumbers.Format(number, phonenumbers.E164))
			assert.Equal(t, present, present.Respelled(), region)
		}
	}
}
