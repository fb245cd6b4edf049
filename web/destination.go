package web

func (c *Console) destinationRoutes() []Route { return nil }
