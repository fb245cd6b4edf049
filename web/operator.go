package web

func (c *Console) operatorRoutes() []Route { return nil }
