package web

func (c *Console) importRoutes() []Route { return nil }
