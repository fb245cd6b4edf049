package destination

const LaneWidth = laneWidth
