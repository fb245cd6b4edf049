package web

func (c *Console) gateRoutes() []Route { return nil }
