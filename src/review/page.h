// The parts of a page that needs no other file and no script.
#pragma once

#include "base/text.h"

namespace whittle::review::page {

// Where a chart's marks go.
constexpr double kLeft = 64;
constexpr double kWidth = 920;

std::string escaped(std::string_view raw);
// With commas between the thousands.
std::string grouped(double number);
std::string date_of(int64_t seconds);

// All up to the first heading. These take markup.
std::string start(std::string_view title);
std::string figure(std::string_view number, std::string_view classes, std::string_view text);
// A table's cell, filled to this share.
std::string bar(double share);

// The axes of one chart over time. The scale ends at a round number.
class Chart {
 public:
  Chart(double largest, int64_t first_time, int64_t last_time);

  double y(double value) const;
  std::string draw(std::string_view title, const std::string& marks) const;

 private:
  double step_ = 1;
  int64_t first_time_;
  int64_t last_time_;
};

}  // namespace whittle::review::page
