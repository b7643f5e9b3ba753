//! The functions that JAX writes as composites, or in older releases as custom calls.

use super::Family;
use crate::build::recipes::elementary::{acos, acosh, asin, asinh, atanh, cosh, sinh, tan};
use crate::build::recipes::special::{erf, erfc};

pub(super) const LOWERINGS: Family = &[
    (&["chlo.erf", "@mhlo.erf"], formula!(|x| erf(x))),
    (&["chlo.erfc"], formula!(|x| erfc(x))),
    (&["@mhlo.tan"], formula!(|x| tan(x))),
    (&["chlo.asin"], recipe!(asin(x))),
    (&["chlo.acos"], recipe!(acos(x))),
    (&["chlo.sinh"], formula!(|x| sinh(x))),
    (&["chlo.cosh"], formula!(|x| cosh(x))),
    (&["chlo.asinh"], formula!(|x| asinh(x))),
    (&["chlo.acosh"], formula!(|x| acosh(x))),
    (&["chlo.atanh"], formula!(|x| atanh(x))),
];
