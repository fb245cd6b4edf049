package inbox

import (
	"context"
	"regexp"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
)

const (
	// A word is rare if at most maxWithRareWord of the newest sampledTexts have it.
	sampledTexts    = 100
	maxWithRareWord = 2
	// Further words of a long phrase would narrow nothing.
	maxWords = 30
)

// indexedWord is one that is long enough for the index of trigrams.
var indexedWord = regexp.MustCompile(`[\pL\pN]{3,}`)

// containing keeps the messages that have a phrase. The index reads the whole list of each trigram that it is asked for,
// and the words of a template are in nearly every message. So it is asked only for the rare words, where there are any.
func containing(ctx context.Context, q postgres.Querier, where *postgres.Where, phrase string) error {
	rare, err := rareWords(ctx, q, phrase)
	for _, word := range rare {
		where.And("text ILIKE ?", postgres.Containing(word))
	}
	whole := "text ILIKE ?"
	if len(rare) > 0 {
		whole = query.Exactly(whole)
	}
	where.And("text <> '' AND "+whole, postgres.Containing(phrase))
	return err
}

// rareWords keeps the spaces beside each, which tell the index where it starts and ends.
func rareWords(ctx context.Context, q postgres.Querier, phrase string) (rare []string, _ error) {
	words := indexedWord.FindAllStringIndex(phrase, maxWords)
	if len(words) < 2 {
		return nil, nil
	}
	sample, err := postgres.Select[string](ctx, q, `SELECT lower(text) FROM messages ORDER BY id DESC LIMIT $1`, sampledTexts)
	for _, at := range words {
		word := phrase[at[0]:at[1]]
		if countHaving(sample, strings.ToLower(word)) > maxWithRareWord {
			continue
		}
		if strings.HasSuffix(phrase[:at[0]], " ") {
			word = " " + word
		}
		if strings.HasPrefix(phrase[at[1]:], " ") {
			word += " "
		}
		rare = append(rare, word)
	}
	return rare, err
}

func countHaving(texts []string, word string) (count int) {
	for _, text := range texts {
		if strings.Contains(text, word) {
			count++
		}
	}
	return count
}
