// LEMON's local search (Grosso, Locatelli and Pullan), as a peer for clique.py.
//   lemon_clique FILE N TARGET SECONDS   FILE holds the adjacency matrix, one byte an entry.
// Prints the seconds to the target, without reading, or nothing if time runs out.
#include <lemon/grosso_locatelli_pullan_mc.h>
#include <lemon/smart_graph.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>
#include <fstream>

int main(int, char** argv) {
  const int n = std::stoi(argv[2]);
  std::ifstream in(argv[1], std::ios::binary);
  lemon::SmartGraph graph;
  for (int v = 0; v < n; v++) graph.addNode();
  for (int u = 0; u < n; u++)
    for (int v = 0; v < n; v++)
      if (in.get() && u < v) graph.addEdge(graph.nodeFromId(u), graph.nodeFromId(v));
  lemon::GrossoLocatelliPullanMc<lemon::SmartGraph> search(graph);
  search.iterationLimit(-1).stepLimit(1).run();  // Builds its matrix.
  const std::clock_t start = std::clock();
  search.stepLimit(1).run();
  const std::clock_t setup = std::clock() - start;
  std::signal(SIGALRM, [](int) { _exit(0); });
  alarm(std::stoi(argv[4]) + 1);
  const std::clock_t began = std::clock();
  search.stepLimit(-1).sizeLimit(std::stoi(argv[3])).run();
  std::printf("%f\n", double(std::clock() - began - setup) / CLOCKS_PER_SEC);
}
