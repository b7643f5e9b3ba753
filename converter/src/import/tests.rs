#[test]
#[ignore]
fn scratch() {
    for line in std::fs::read_to_string(std::env::var("CASES").unwrap()).unwrap().lines() {
        let f: Vec<&str> = line.split('\t').collect();
        let list = |s: &str| s.split(',').filter(|s| !s.is_empty()).map(String::from).collect::<Vec<_>>();
        let options = crate::Options { inputs: list(f[1]), outputs: list(f[2]), ..Default::default() };
        let mut notes = vec![];
        match super::import(f[0].as_ref(), &options, &mut notes) {
            Err(e) => println!("ERR {} {e}", f[0]),
            Ok(m) => {
                crate::ir::verify(&m).unwrap();
                let mut o = m.signatures[0].outputs.clone();
                o.sort();
                let mut i = m.signatures[0].inputs.clone();
                i.sort();
                if !f[3].is_empty() && (o != list(f[3]) || i != list(f[4])) {
                    println!("ENDS {} {o:?} {i:?} vs {} {}", f[0], f[3], f[4])
                }
                for r in m.resources.values() {
                    if matches!(
                        r.kind,
                        crate::ir::ResourceKind::Variable { initial: None, .. }
                            | crate::ir::ResourceKind::Table { entries: None, .. }
                    ) {
                        println!("NOVALUE {} {}", f[0], r.name)
                    }
                }
                if std::env::var("SHOW").is_ok() {
                    println!("{m}")
                }
            }
        }
    }
}
