#pragma once

namespace lacuna {

/// Marks an error that says a length is not known, which giving the program its inputs may cure.
struct OpenShape {};

template <typename BaseError>
struct OpenShapeError : BaseError, OpenShape {
  using BaseError::BaseError;
};

}  // namespace lacuna
