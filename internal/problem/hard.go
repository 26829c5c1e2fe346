package problem

func (c *compiler) makeHard(p *Problem) {
	for _, s := range c.conditions {
		p.Soft = append(p.Soft, s.site.source())
	}
}
