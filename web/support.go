package web

func (c *Console) supportRoutes() []Route { return nil }
