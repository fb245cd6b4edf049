// This program calls a server through the client that TestGeneratedClient generates beside it.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"example.com/billing/hookledger"
)

func main() {
	ctx := context.Background()
	client := must(hookledger.NewClientWithResponses(os.Getenv("HOOKLEDGER_URL"), hookledger.WithRequestEditorFn(authorize)))

	globex := hookledger.AccountInput{Id: "globex", Currency: "USD"}
	account := must(client.CreateAccountWithResponse(ctx, globex)).JSON201
	fmt.Println("opened", account.Id, account.Balance, account.Currency)

	for range 2 {
		invoice := &hookledger.TopUpParams{IdempotencyKey: "invoice-1001"}
		entry := must(client.TopUpWithResponse(ctx, account.Id, invoice, hookledger.PostingInput{Amount: "20.0075"})).JSON201
		fmt.Println("topped up to", entry.BalanceAfter)
	}

	topups := &hookledger.ListEntriesParams{Account: &account.Id, Kind: new(hookledger.KindTopup)}
	for _, row := range must(client.ListEntriesWithResponse(ctx, topups)).JSON200.Data {
		entry := must(row.AsEntry())
		fmt.Println("listed", entry.Kind, entry.Amount)
	}

	tooMany := &hookledger.ListEntriesParams{Limit: new(501)}
	problem := must(client.ListEntriesWithResponse(ctx, tooMany)).ApplicationproblemJSONDefault
	fmt.Println("refused", problem.Status, *problem.Field)
}

func authorize(_ context.Context, request *http.Request) error {
	request.Header.Set("Authorization", "Bearer "+os.Getenv("HOOKLEDGER_KEY"))
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
