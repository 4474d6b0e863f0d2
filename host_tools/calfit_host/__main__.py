from calfit_host.cli import main

raise SystemExit(main())
