package web

func (c *Console) financeRoutes() []Route { return nil }
