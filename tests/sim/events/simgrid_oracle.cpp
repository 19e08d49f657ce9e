#include "tests/sim/events/simgrid_oracle.hpp"

#include <cmath>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Exec.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <string>

namespace spillcast {
namespace {

namespace s4u = simgrid::s4u;

constexpr double timer_flops_per_second = 1e9;

/// A resource is a link, and a weight of n quarters is n passes over it. A rate bound is a link that is not
/// shared. A latency is work on a free core, since a link's latency would also change its flows' shares.
struct Platform {
  s4u::Engine engine{"oracle"};
  s4u::Host* source = nullptr;
  std::vector<s4u::Host*> destinations;

  Platform() {
    // Plain max-min sharing, with none of the corrections for TCP.
    for (const char* setting : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0",
                                "maxmin/precision:1e-10", "surf/precision:1e-12"}) {
      s4u::Engine::set_config(setting);
    }
    s4u::NetZone* zone = s4u::create_full_zone("zone");
    source = zone->create_host("source", timer_flops_per_second)->set_core_count(4096)->seal();
    std::vector<const s4u::Link*> links;
    for (const double capacity : random_platform().capacities) {
      links.push_back(zone->create_link("link" + std::to_string(links.size()), 4 * capacity)->seal());
    }
    for (const Route& route : random_platform().routes) {
      const std::string name = std::to_string(destinations.size());
      std::vector<s4u::LinkInRoute> path;
      for (const Demand& demand : route.demands) {
        path.insert(path.end(), std::lround(4 * demand.weight), s4u::LinkInRoute(links[demand.resource]));
      }
      if (std::isfinite(route.max_rate)) {
        path.emplace_back(zone->create_link("bound" + name, route.max_rate)
                              ->set_sharing_policy(s4u::Link::SharingPolicy::FATPIPE)
                              ->seal());
      }
      destinations.push_back(zone->create_host(name, 1.0)->seal());
      zone->add_route(source->get_netpoint(), destinations.back()->get_netpoint(), nullptr, nullptr, path,
                      false);
    }
    zone->seal();
  }
};

Platform& platform() {
  static auto* const instance = [] {
    xbt_log_control_set("root.thres:warning");
    return new Platform;  // SimGrid's own exit handler tears its engine down.
  }();
  return *instance;
}

}  // namespace

struct SimGridRun::Activities {
  /// Either may be null.
  struct Parts {
    s4u::ExecPtr latency;
    s4u::CommPtr work;

    void precede(const s4u::ActivityPtr& next) const {
      if (work) {
        work->add_successor(next);
      } else {
        latency->add_successor(next);
      }
    }
  };
  std::vector<Parts> parts;
  std::vector<int> routes;
};

SimGridRun::SimGridRun(const RandomGraph& random) : activities_(std::make_unique<Activities>()) {
  platform();
  activities_->routes = random.routes;
  for (ActivityId id = 0; id < std::ssize(random.routes); ++id) {
    const Activity& activity = random.graph.activity(id);
    Activities::Parts parts;
    if (activity.latency > 0)
      parts.latency = s4u::Exec::init()->set_flops_amount(activity.latency * timer_flops_per_second);
    if (random.routes[id] >= 0)
      parts.work = s4u::Comm::sendto_init()->set_payload_size(std::llround(activity.amount));
    if (parts.latency && parts.work) parts.latency->add_successor(parts.work);
    const s4u::ActivityPtr first = parts.latency ? s4u::ActivityPtr(parts.latency) : parts.work;
    for (const ActivityId earlier : random.graph.after(id)) activities_->parts[earlier].precede(first);
    activities_->parts.push_back(parts);
  }
}

SimGridRun::~SimGridRun() = default;

std::vector<double> SimGridRun::run() {
  const double start = s4u::Engine::get_clock();
  for (std::size_t id = 0; id < activities_->parts.size(); ++id) {
    const auto& [latency, work] = activities_->parts[id];
    if (latency) latency->set_host(platform().source)->vetoable_start();
    if (work)
      work->set_source(platform().source)->set_destination(platform().destinations[activities_->routes[id]]);
  }
  platform().engine.run();
  std::vector<double> ends;
  ends.reserve(activities_->parts.size());
  for (const auto& [latency, work] : activities_->parts) {
    ends.push_back((work ? work->get_finish_time() : latency->get_finish_time()) - start);
  }
  return ends;
}

}  // namespace spillcast
