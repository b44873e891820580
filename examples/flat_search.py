"""Search without a tree: try every move on the same sampled deals, and finish each at random."""

import crib_agents
import crib_env


class FlatSearch(crib_agents.Agent):
    name = "flat search"

    def choose(self, views, rng):
        return [self.search(crib_env.View(view, self.rules), rng) for view in views]

    def search(self, view, rng):
        seed = int(rng.integers(2**62))
        worlds = crib_env.determinize_batch(view, 100, seed)

        def margin(action):
            tried = worlds.copy()
            tried.step([action] * len(tried))
            own, *theirs = tried.rollout(seed, until="deal").mean(axis=0)
            return own - max(theirs)

        return max(view.legal_actions(), key=margin)


if __name__ == "__main__":
    print(crib_agents.match(FlatSearch(), "random", games=40))
