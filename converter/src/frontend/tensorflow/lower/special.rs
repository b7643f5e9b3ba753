//! Functions that no builtin computes.

use super::Family;
use crate::build::Builder;
use crate::build::formula::{abs, exp};
use crate::build::recipes::elementary::{acos, acosh, asin, asinh, atan, atanh, cosh, sinh, tan};
use crate::build::recipes::special::{bessel_i0e, bessel_i1e, digamma, erf, erfc, lgamma};

pub(super) const LOWERINGS: Family = &[
    (&["Tan"], formula!(|x| tan(x))),
    (&["Atan2"], recipe!(Builder::atan2(y, x))),
    (&["Atan"], recipe!(atan(x))),
    (&["Asin"], recipe!(asin(x))),
    (&["Acos"], recipe!(acos(x))),
    (&["Sinh"], formula!(|x| sinh(x))),
    (&["Cosh"], formula!(|x| cosh(x))),
    (&["Asinh"], formula!(|x| asinh(x))),
    (&["Acosh"], formula!(|x| acosh(x))),
    (&["Atanh"], formula!(|x| atanh(x))),
    (&["Erf"], formula!(|x| erf(x))),
    (&["Erfc"], formula!(|x| erfc(x))),
    (&["BesselI0e"], formula!(|x| bessel_i0e(x))),
    (&["BesselI1e"], formula!(|x| bessel_i1e(x))),
    (&["BesselI0"], formula!(|x| bessel_i0e(x) * exp(abs(x)))),
    (&["BesselI1"], formula!(|x| bessel_i1e(x) * exp(abs(x)))),
    (&["Lgamma"], recipe!(lgamma(x))),
    (&["Digamma"], recipe!(digamma(x))),
];
