package simtest

// PlayScenario is what Scenarios does with each file.
var PlayScenario = play
